"""The shape of everything that is stored, as digests: `make stored-shapes` records it for this release."""

import hashlib
import json
import pkgutil
import re
from importlib import import_module
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

import citewell
from citewell.store.records import Record
from citewell.store.release import VERSION

RECORDED = Path(__file__).with_name("stored")
SOURCE = Path(citewell.__file__).parent
# For each format: the module that has its version, and so its types; then the types that are declared elsewhere.
FORMATS = {
    "TABLE_FORMAT": ("store.records",),
    "FOLDER_FORMAT": ("local.folder",),
    "ARCHIVE_FORMAT": ("transfer.layout",),
    "PACK_FORMAT": ("library.files.derived",),
    "SEGMENT_FORMAT": ("search.segment",),
    "GRAPH_FORMAT": ("graph.notes",),
    "LISTING_FORMAT": ("connectors.source",),
    "RESULT_FORMAT": (
        "research.runs.store",
        "research.runs.query:Query",
        "research.runs.exploration:Exploration",
        *(f"shapes:{name}" for name in ("Answer", "QuotedRow")),
    ),
}
_STRUCTURE = ("type", "enum", "const", "items", "prefixItems", "additionalProperties", "anyOf", "oneOf")


def structure(schema, root, within=()):
    """Field names and types alone. Descriptions, limits, defaults and the names of classes may change freely."""
    if isinstance(schema, list):
        return [structure(one, root, within) for one in schema]
    if not isinstance(schema, dict):
        return schema
    if name := schema.get("$ref", "").rpartition("/")[2]:
        return "itself" if name in within else structure(root["$defs"][name], root, (*within, name))
    fields = {f".{name}": inner for name, inner in schema.get("properties", {}).items()}
    parts = fields | {name: schema[name] for name in _STRUCTURE if name in schema}
    return {name: structure(inner, root, within) for name, inner in parts.items()}


def digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def digest_of(kind):
    schema = (kind if isinstance(kind, TypeAdapter) else TypeAdapter(kind)).json_schema()
    return digest(structure(schema, schema))


def records(kind=Record):
    for child in kind.__subclasses__():
        if child.__module__.startswith("citewell.") and hasattr(child, "kind"):
            job_type = child.model_fields["type"].default if child.kind == "job" else None
            yield f"job {job_type}" if isinstance(job_type, str) else child.kind, child
        yield from records(child)


def declared_in(module):
    for name, value in vars(module).items():
        is_model = isinstance(value, type) and issubclass(value, BaseModel) and not issubclass(value, Record)
        if isinstance(value, TypeAdapter) or (is_model and value.__module__ == module.__name__):
            yield name, value


def stored_shapes():
    """By format: its `version`, and a digest for each of its types."""
    for module in pkgutil.walk_packages(citewell.__path__, "citewell."):
        if not module.name.startswith(("citewell.__main__", "citewell.cli", "citewell.formats")):
            import_module(module.name)
    found = {}
    for constant, (home, *others) in FORMATS.items():
        module = import_module(f"citewell.{home}")
        kinds = [*declared_in(module), *(records() if constant == "TABLE_FORMAT" else ())]
        kinds += [(name.partition(":")[2], pkgutil.resolve_name(f"citewell.{name}")) for name in others]
        shapes = {
            name: " ".join(sorted({digest_of(one) for other, one in kinds if other == name})) for name, _ in kinds
        }
        found[constant] = {"version": getattr(module, constant), "shapes": shapes}
    # A folder holds all of them, so an older release must refuse it whenever one has risen.
    versions = {constant: one["version"] for constant, one in found.items() if constant != "FOLDER_FORMAT"}
    local = "".join(path.read_text() for path in sorted((SOURCE / "local").glob("*.py")))
    tables = sorted(" ".join(sql.split()) for sql in re.findall(r'CREATE TABLE[^;"]+', local))
    found["FOLDER_FORMAT"]["shapes"] |= {"formats": digest(versions), "tables": digest(tables)}
    return found


if __name__ == "__main__":
    RECORDED.mkdir(exist_ok=True)
    (RECORDED / f"{VERSION}.json").write_text(json.dumps(stored_shapes(), indent=1, sort_keys=True) + "\n")
