"""One research run, as its caller holds it."""

from typing import Literal

from citewell.client.connection import Connection, error_of, segment
from citewell.client.waiting import OnProgress, poll
from citewell.errors import CitewellError, NotFound
from citewell.shapes import Run


def _has_ended(run: Run) -> bool:
    return run.status not in ("queued", "running")


class Research:
    """Made by `Collection.research` and `Collection.run`."""

    def __init__(self, connection: Connection, collection_path: str, run_id: str) -> None:
        self.id = run_id
        self._connection = connection
        self._path = f"{collection_path}/research/{segment(run_id)}"

    def __repr__(self) -> str:
        return f"<Research {self.id}>"

    def get(self) -> Run:
        """The run as it is now, whatever its status."""
        return self._connection.call(Run, "GET", self._path)

    def wait(self, timeout: float | None = None, *, on_progress: OnProgress | None = None) -> Run:
        """The run once it has succeeded. One that failed or was canceled raises its error."""
        reported = None

        def look() -> Run:
            nonlocal reported
            run = self.get()
            if on_progress and run.progress and run.progress != reported:
                on_progress(reported := run.progress)
            return run

        run = poll(look, _has_ended, timeout, f"The run {self.id}")
        if run.withheld:
            raise NotFound(f"The run {self.id} is withheld: it quotes a file that its principals can no longer see.")
        if run.status == "succeeded":
            return run
        if run.status == "failed" and run.error:
            raise error_of(run.error)
        raise CitewellError(f"The run {self.id} was canceled.", code="canceled")

    def cancel(self, timeout: float | None = 30) -> Run:
        """The run once it has stopped. If it had already ended, it is unchanged."""
        self._connection.send("POST", f"{self._path}:cancel", repeatable=True)
        return poll(self.get, _has_ended, timeout, f"The run {self.id}")

    def delete(self) -> None:
        """Removes a run that has ended, with its quotes."""
        self._connection.send("DELETE", self._path)

    def export(self, format: Literal["md", "csv", "json"] = "md") -> str:
        """The answer with footnotes, or a row for each source. It has every match of a recall run."""
        return self._connection.send("GET", f"{self._path}/export", params={"format": format}).content.decode()
