"""What people have decided about files, and withdrawing such a decision."""

from citewell import shapes
from citewell.api.bodies import new_router
from citewell.api.dependencies import COLLECTION, Admin, Paging, WritableFiles, page_of
from citewell.errors import Conflict, NotFound
from citewell.library.files.decisions import Decision, decisions_in, file_decisions, ledger_of
from citewell.store.collection import may_see
from citewell.store.ports import Delete, Key
from citewell.store.records import paged, position_in

router = new_router(prefix=COLLECTION, tags=["Files"])


def _shown(decision: Decision) -> shapes.Decision:
    sha256, origin = decision.marks[1] if len(decision.marks) > 1 else None, decision.origin
    return shapes.Decision.of(
        decision, sha256=sha256, connector_id=origin and origin.connector_id, created_at=decision.at
    )


@router.get("/decisions")
def list_decisions(store: WritableFiles, page: Paging) -> shapes.Page[shapes.Decision]:
    """Which files were narrowed or erased, and which of a connector's were deleted. Syncs and imports keep to these."""
    file_decisions(store.table, store.collection)
    decisions = Decision.scan(store.table, ledger_of(store.collection), after=position_in(page.cursor))
    visible = (decision for decision in decisions if may_see(store.audience, decision.principals))
    return page_of(paged(visible, page.limit, lambda decision: decision.id), _shown)


@router.delete("/decisions/{decision_id}", status_code=204)
def withdraw_decision(decision_id: str, _: Admin, store: WritableFiles) -> None:
    """The next sync or import may bring the file back, with its usual principals. Needs a cluster key."""
    decision = Decision.load(store.table, Key(ledger_of(store.collection), decision_id[:100]))
    if decision is None or not may_see(store.audience, decision.principals):
        raise NotFound("There is no such decision in this collection.")
    if decision.action == "narrowed" and any(file.narrowing for file in store.by_paths([decision.path]).values()):
        raise Conflict(f"{decision.path} is in the collection. To widen it, change its principals.")
    # A deletion is also filed under each name that the source has given the file since.
    for other in decisions_in(store.table, store.collection) if decision.action == "deleted" else [decision]:
        if (other.action, other.marks) == (decision.action, decision.marks):
            store.table.transact([Delete(other.key)])
