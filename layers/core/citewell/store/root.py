"""The pointer to the live generation of the library. A reset or an import builds another, then flips it."""

from citewell.errors import Unavailable
from citewell.store.ports import Key, Table
from citewell.store.records import Record


class Root(Record, frozen=True):
    kind = "root"

    generation: str = "gen_0"
    transfer: str | None = None
    """The job that holds the lock on whole-library work. The write that ends the job also frees the lock."""
    frozen: bool = False
    """That job is a reset or an import."""

    @property
    def key(self) -> Key:
        return Key("system", "root")

    def require_writable(self) -> None:
        if self.frozen:
            raise Unavailable("A reset or an import is running. Try again when it has ended.", retry_after=5)


def read_root(table: Table) -> Root:
    return Root.load(table, Root().key) or Root()
