from citewell.store.records import retrying
from citewell.watches.watch import Watch
from tests.servers import ok
from tests.waiting import until

EVERY_FILE = {"query": "Find every report about a printer", "mode": "recall"}
NEVER = "0 0 29 2 *"


def printer(name, more=""):
    return {f"/{name}.md": f"# Printer report\n\nThe printer {name} jammed, and the printer queue stopped.{more}"}


def stored(api, watching):
    collection = api.services.collections.get(watching.collection.full_name)
    return Watch.get(api.services.ports.table, collection, watching.made["id"])


def reschedule(api, watching, **times):
    """The server may be writing the same record."""
    retrying(lambda: api.services.ports.table.transact([stored(api, watching).but(**times).put()]))


class Watching:
    """A watch whose first run has ended, and a webhook that gets its events."""

    def __init__(self, collection, receiver, format="events", **fields):
        self.collection, self.receiver = collection, receiver
        namespace, name = collection.full_name.split("/")
        hook = {"url": receiver.url, "events": ["watch.changed"], "namespace": namespace, "collection": name}
        self.webhook = ok(collection.root.post("/webhooks", json=hook | {"format": format}))
        body = {"name": "Printers", "request": EVERY_FILE, "when": "on_change", "settle_seconds": 0.1} | fields
        self.made = ok(collection.post("/watches", json=body), 201)
        self.route, self._taken = f"/watches/{self.made['id']}", 0
        self.rest()

    def get(self):
        return ok(self.collection.get(self.route))

    def rest(self):
        """The watch, once it has nothing left to do."""

        def is_idle(watch):
            return not watch["is_running"] and (watch["when"] != "on_change" or not watch["next_run_at"]) and watch

        return until(lambda: is_idle(self.get()), what="the watch to rest")

    def run(self):
        ok(self.collection.post(f"{self.route}:run"), 202)
        return self.rest()

    def event(self):
        """The next one."""
        self._taken += 1
        return until(lambda: self.receiver.events()[self._taken - 1 :], what="an event")[0]

    def change(self):
        data = self.event()["data"]
        return [file["path"] for file in data["added"]], data["removed"]

    def runs(self):
        return ok(self.collection.get("/research"))["items"]
