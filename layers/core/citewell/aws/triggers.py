"""Unwraps what the stream, the queue and Step Functions send to a function."""

import json
from collections.abc import Mapping
from typing import Any

from aws_lambda_powertools.metrics import MetricUnit
from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType, process_partial_response
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord

from citewell.app.relay import relay
from citewell.app.services import Services
from citewell.aws.table import decode
from citewell.aws.telemetry import logger, metrics, tag
from citewell.store.ports import Item, Ports
from citewell.work.events import Event

METRICS = {
    ("research.updated", "succeeded"): "RunsSucceeded",
    ("research.updated", "failed"): "RunsFailed",
    ("file.updated", "failed"): "FilesFailed",
    ("job.updated", "failed"): "JobsFailed",
}
_ID_NAMES = {"rsr_": "run_id", "job_": "job_id", "whk_": "webhook_id", "req_": "request_id"}


def ids_in(values: Mapping[str, Any]) -> dict[str, str]:
    found = (value for value in values.values() if isinstance(value, str))
    return {_ID_NAMES[value[:4]]: value for value in found if value[:4] in _ID_NAMES}


def relay_records(ports: Ports, event: Mapping[str, Any]) -> dict[str, Any]:
    """Names the first record that failed, so that Lambda retries from there and in the end sets it aside."""
    changes = [record["dynamodb"] for record in event["Records"]]
    fed = {c["SequenceNumber"]: item for c in changes if (item := decode(c.get("NewImage", {}))).get("feed")}
    failed = relay(ports, list(fed.values()))
    first = [{"itemIdentifier": number} for number, item in fed.items() if item in failed][:1]
    for number, item in fed.items():
        if first and number == first[0]["itemIdentifier"]:
            break
        _count(item)
    return {"batchItemFailures": first}


def deliver_records(services: Services, event: dict[str, Any]) -> Any:
    def deliver(record: SQSRecord) -> None:
        message = json.loads(record.body)
        tag(ids_in(message))
        services.webhooks.deliver(message)

    return process_partial_response(event, deliver, BatchProcessor(EventType.SQS))


def run_task(services: Services, payload: dict[str, Any]) -> dict[str, Any]:
    tag({"task": payload["task"], **ids_in(payload["state"])})
    result = services.run_task(payload)
    logger.info("The task ended.")
    return result


def end_execution(services: Services, detail: Mapping[str, Any]) -> None:
    tag(ids_in(detail))
    workflow = detail["stateMachineArn"].rpartition("-")[2]
    logger.warning("An execution of the %s workflow ended as %s.", workflow, detail["status"])
    if detail["status"] != "ABORTED":
        metrics.add_metric("WorkflowsFailed", MetricUnit.Count, 1)
    services.execution_ended(workflow, detail["name"])


def _count(item: Item) -> None:
    if item["kind"] == Event.kind:
        event = Event.of(item)
        if name := METRICS.get((event.type, event.data.get("status", ""))):
            metrics.add_metric(name, MetricUnit.Count, 1)
