"""What one run and one upload ask of AWS, counted on the real adapters against ministack, and what that costs a month.

make .tools/ministack/bin/ministack
python -m benchmarks.aws_calls [SMALL LARGE]      the two collection sizes, in files
"""

import json
import math
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from starlette.testclient import TestClient

from citewell.api.app import create_app
from citewell.app.relay import relay
from citewell.app.services import Services
from citewell.aws.home import aws_ports, clients
from citewell.aws.table import decode
from citewell.local.execution import Execution
from citewell.local.machine import Map, load_machines
from citewell.settings import ModelSettings, Settings
from citewell.store.aws_limits import item_size
from scripts.stack_test import ministack
from tests.aws.emulator import Session, make_stack
from tests.webhooks.receiver import Receiver

REPORTS = sorted((Path(__file__).parents[1] / "examples" / "incidents").glob("*.md"))
COLUMNS = ["DynamoDB calls", "Read units", "Write units", "S3 GETs", "S3 PUTs", "KB from S3", "KB to S3", "Transitions"]
ROUNDS = 10

# Dollars, in us-east-1, with no free tier.
PRICES = {
    "Step Functions": {"Transitions": 0.000025},
    "Lambda": {"Invocations": 0.2e-6, "GB-seconds": 0.0000166667, "Disk GB-seconds": 0.0000000309},
    "DynamoDB": {"Read units": 0.125e-6, "Write units": 0.625e-6},
    "S3": {"S3 GETs": 0.4e-6, "S3 PUTs": 5e-6},
    "API Gateway": {"Requests": 3.5e-6},
    "EventBridge and SQS": {"Bus events": 1e-6, "SQS requests": 0.4e-6},
    "Logs and traces": {"Log GB": 0.5, "Traces": 5e-6},
    "Secrets, alarms and metrics": {"Secrets": 0.4, "Secret reads": 5e-6, "Alarms": 0.1, "Metrics": 0.3},
}
# What an emulator cannot measure is assumed.
STAGE_SECONDS, MODEL_SECONDS, LIGHT_SECONDS, LOG_BYTES = 2, 10, 0.1, 1000
MINUTES = 30 * 24 * 60


class Meter:
    """Counts each call as AWS bills it, and keeps what the stream would carry."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.feed: list[dict] = []
        self._stored: dict[tuple, dict] = {}

    def attach(self, session: Session) -> None:
        session.events.register(
            "before-parameter-build", lambda params, context, **_: context.update(sent=dict(params))
        )
        session.events.register("after-call", self._after)

    def _after(self, model, parsed, context, **_) -> None:
        sent, service, counts = context["sent"], model.service_model.service_name, self.counts
        if service == "s3":
            counts["S3 GETs" if model.name in ("GetObject", "HeadObject") else "S3 PUTs"] += 1
            counts["KB from S3"] += parsed.get("ContentLength", 0) / 1000 if model.name == "GetObject" else 0
            counts["KB to S3"] += sent["Body"].getbuffer().nbytes / 1000 if "Body" in sent else 0
        elif service == "dynamodb" and "Error" not in parsed:
            counts["DynamoDB calls"] += 1
            self._dynamodb(model.name, sent, parsed)

    def _dynamodb(self, call: str, sent: dict, reply: dict) -> None:
        def read(items: list) -> int:
            return math.ceil(sum(item_size(decode(item)) for item in items) / 4096) or 1

        if call in ("GetItem", "Query"):
            self.counts["Read units"] += read(reply.get("Items") or [reply.get("Item", {})]) / (
                1 + ("IndexName" in sent)
            )
        elif call == "BatchGetItem":
            [asked], found = sent["RequestItems"].values(), [*reply["Responses"].values(), []][0]
            self.counts["Read units"] += sum(read([item]) for item in found) + len(asked["Keys"]) - len(found)
        elif call == "TransactWriteItems":
            for name, request in (pair for write in sent["TransactItems"] for pair in write.items()):
                self._write(name, request, 2)
        elif call.endswith("Item"):
            self._write(call.removesuffix("Item"), sent, 1)

    def _write(self, name: str, request: dict, factor: int) -> None:
        item = decode(request.get("Item") or request["Key"])
        before = self._stored.get(key := (item["pk"], item["sk"]), {})
        after = self._stored[key] = item if name == "Put" else {} if name == "Delete" else before
        dues = {before.get("due_at"), after.get("due_at")}
        index_units = len(dues - {None}) if len(dues) == 2 else 0
        self.counts["Write units"] += factor * math.ceil(max(item_size(before), item_size(after)) / 1024) + index_units
        if item.get("feed"):
            self.feed.append(item)


class Cloud:
    """Plays the stream, Step Functions, the bus and the queue, one thing at a time, so that counts repeat."""

    def __init__(self, url: str, scratch: Path) -> None:
        self.meter, self._scratch, self._machines, self._launches = Meter(), scratch, load_machines(), []
        session = Session(url)
        self.meter.attach(session)
        client = clients(session)
        self._ports = replace(aws_ports(make_stack(client), client), workflows=self, bus=self, queue=self)
        self.restart()

    def restart(self) -> None:
        """Every function is cold: nothing is in memory or on disk."""
        settings = Settings(cluster_key="key", webhook_allow_private=True, models=ModelSettings.model_construct())
        self.services = Services(settings, self._ports, Path(tempfile.mkdtemp(dir=self._scratch)))
        self._http = TestClient(create_app(self.services), headers={"X-API-Key": "key"})

    def request(self, method: str, path: str, **options) -> dict:
        self.meter.counts.update(["Requests", "Light invocations"])
        reply = self._http.request(method, path, **options).raise_for_status().json()
        self._relay()
        while self._launches:
            self._execute(*self._launches.pop(0))
        return reply

    def start(self, workflow: str, name: str, state: dict) -> None:
        self._launches.append((workflow, state))

    def publish(self, nudges: list) -> None:
        self.meter.counts.update(["Bus events", "Light invocations"])
        self.services.webhooks.fan_out(nudges)

    def send(self, message: dict, delay: float = 0) -> None:
        self.meter.counts.update({"SQS requests": 3, "Light invocations": 1})
        self.services.webhooks.deliver(message)

    def _relay(self) -> None:
        items, self.meter.feed = self.meter.feed, []
        if items:
            self.meter.counts["Light invocations"] += 1
            relay(self._ports, items)

    def _execute(self, workflow: str, state: dict) -> None:
        one_at_a_time = threading.Lock()

        def invoke(payload: dict, _check) -> dict:
            with one_at_a_time:
                self.meter.counts["Tasks"] += 1
                result = self.services.run_task(payload)
                self._relay()
                return result

        machine = self._counted(self._machines[workflow])
        self.meter.counts["Transitions"] += 2  # Its start and its end.
        Execution(
            machine, {"/": (machine.start_at, json.dumps(state))}, invoke, lambda *_: None, threading.Event()
        ).run()

    def _counted(self, graph):
        meter = self.meter

        class Counted(dict):
            def get(self, name):
                meter.counts["Transitions"] += 1
                return self[name]

        states = Counted(graph.states)
        for name, state in graph.states.items():
            if isinstance(state, Map):
                states[name] = state.model_copy(update={"item_processor": self._counted(state.item_processor)})
        return graph.model_copy(update={"states": states})

    def measure(self, work) -> Counter:
        self.meter.counts = Counter()
        work()
        return self.meter.counts


def measure_collection(files: int, url: str, scratch: Path) -> dict[str, Counter]:
    cloud, path = Cloud(url, scratch), "/namespaces/default/collections/default"
    paragraphs = [part for report in REPORTS for part in report.read_text().split("\n\n") if len(part) > 200]
    texts = [f"Note {number}. {random.Random(number).choice(paragraphs)}" for number in range(files)]
    for start in range(0, files, 1000):
        batch = [{"path": f"/{n}.txt", "text": texts[n]} for n in range(start, min(files, start + 1000))]
        cloud.request("POST", f"{path}/files:batch", json={"files": batch})

    def run() -> None:
        query, headers = {"query": "Why did checkout run out of connections?"}, {"Idempotency-Key": str(time.time())}
        started = cloud.request("POST", f"{path}/research", json=query, headers=headers)
        assert cloud.request("GET", f"{path}/research/{started['id']}")["status"] == "succeeded"

    def upload() -> None:
        file = {"file": (f"{time.time()}.md", REPORTS[0].read_bytes())}
        sent = cloud.request("POST", f"{path}/files", files=file)
        assert cloud.request("GET", f"{path}/files/{sent['id']}")["status"] == "ready"

    rows = {}
    for name, work in [("Run", run), ("Upload", upload)]:
        cloud.restart()
        rows[f"{name}, cold"] = cloud.measure(work)
        # Some uploads set off a merge of segments, so this is a mean.
        total = sum((cloud.measure(work) for _ in range(ROUNDS)), Counter())
        rows[f"{name}, warm"] = Counter({column: count / ROUNDS for column, count in total.items()})
    run()
    with Receiver() as receiver:
        cloud.request(
            "POST", "/webhooks", json={"url": receiver.url, "events": ["research.updated", "research.progress"]}
        )
        rows["Run, warm, with a webhook"] = cloud.measure(run)
    # The first sweep of a new release also looks for outdated files.
    cloud.measure(cloud.services.sweep)
    rows["Sweep, idle"] = cloud.measure(cloud.services.sweep)
    cloud.services.close()
    return rows


def billed(counts: Counter, stage_seconds: float) -> Counter:
    invocations = counts["Light invocations"] + counts["Tasks"]
    compute = counts["Light invocations"] * LIGHT_SECONDS + stage_seconds * 3008 / 1024
    assumed = {"GB-seconds": compute, "Disk GB-seconds": stage_seconds * 9.5, "Log GB": invocations * LOG_BYTES / 1e9}
    return counts + Counter({"Invocations": invocations, "Traces": counts["Light invocations"], **assumed})


def print_costs(run: Counter, sweep: Counter) -> None:
    minute = billed(sweep + Counter({"Light invocations": 1, "Secret reads": 0.2, "SQS requests": 15}), 0)
    idle = Counter({name: count * MINUTES for name, count in minute.items()}) + Counter(Secrets=2, Alarms=8)
    each, volumes = billed(run, STAGE_SECONDS), (0, 1000, 1_000_000)

    def cost(prices: dict, runs: int) -> float:
        used = idle + Counter({name: count * runs for name, count in each.items()}) + Counter(Metrics=4 * bool(runs))
        return sum(used[name] * price for name, price in prices.items())

    everything = {name: price for prices in PRICES.values() for name, price in prices.items()}
    waiting = billed(Counter({"Read units": 2 * MODEL_SECONDS}), MODEL_SECONDS)
    wait = sum(waiting[name] * price for name, price in everything.items())
    print("\n| Dollars a month | Idle | 1,000 runs | 1,000,000 runs |\n|---|--:|--:|--:|")
    for service, prices in [*PRICES.items(), ("**Total**", everything)]:
        print(f"| {service} |", *(f"{cost(prices, runs):,.2f} |" for runs in volumes))
    print(f"| **Total**, if each run waits {MODEL_SECONDS} s for a model |", end=" ")
    print(*(f"{cost(everything, runs) + wait * runs:,.2f} |" for runs in volumes))


def main(sizes: list[int]) -> None:
    print("| Files | Work |", *(f"{name} |" for name in COLUMNS), "\n|--:|---|" + "--:|" * len(COLUMNS))
    for files in sizes:
        with tempfile.TemporaryDirectory() as scratch, ministack(Path(scratch) / "log") as environment:
            rows = measure_collection(files, environment["AWS_ENDPOINT_URL"], Path(scratch))
        for name, counts in rows.items():
            print(f"| {files:,} | {name} |", *(f"{counts[column]:,.0f} |" for column in COLUMNS), flush=True)
    print_costs(rows["Run, warm, with a webhook"], rows["Sweep, idle"])


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [20, 2000])
