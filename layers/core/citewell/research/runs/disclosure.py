"""What a key may see of a run now. Access is checked again on every read, because it can change after the run."""

from typing import Any

from citewell.access.keys import ApiKey
from citewell.errors import Forbidden
from citewell.library.files.store import FileStore
from citewell.research.runs.query import Query, require_privileges
from citewell.store.collection import EVERYONE, Collection, may_see
from citewell.store.ports import Table


def may_start(key: ApiKey, request: Query) -> bool:
    try:
        require_privileges(key, dict(request))
        key.require_principals(request.principals or [])
    except Forbidden:
        return False
    return True


def files_in(result: dict[str, Any], table: Table, collection: Collection) -> list[str]:
    """The ids of the files that a stored result quotes or names."""
    if "files" in result:
        return list(result["files"])
    # A result of the first format does not list them.
    sources = [*(result.get("sources") or {}).values(), *result.get("more_matches", ())]
    paths = {path for step in result["report"]["steps"] for path in step["found"] if path.startswith("/")}
    paths -= {source["path"] for source in sources}
    named = FileStore(table, collection, EVERYONE).by_paths(list(paths)).values()
    return list({source["file_id"] for source in sources if source["file_id"]} | {file.id for file in named})


def is_withheld(table: Table, key: ApiKey, collection: Collection, request: Query, result: dict[str, Any]) -> bool:
    """Whether one of the result's files has since been hidden from the run's principals, and from this key.

    The collection may have been replaced since the run, by one that has no trace of the file or no access control.
    """
    if collection.access_control == "none" and request.principals is None:
        return False
    audiences = [request.principals or [], *([key.allowed_principals] if key.has("manage") else [])]
    holders = FileStore(table, collection, EVERYONE).principals_of(files_in(result, table, collection))
    return not all(any(may_see(audience, principals) for audience in audiences) for principals in holders)
