"""Items and writes in DynamoDB's wire form."""

import zlib
from collections.abc import Mapping
from typing import Any

from citewell.store.ports import Add, Check, Delete, Item, Key, Put, Write

DUE_SHARDS = 8
"""Each shard of the due index takes about 1,000 writes a second. The number may grow, but never shrink."""


def encode(item: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _encode(value) for name, value in item.items()}


def decode(item: Mapping[str, Any]) -> Item:
    return {name: _decode(value) for name, value in item.items() if name != "due_shard"}


def request_for(write: Write) -> tuple[str, dict[str, Any]]:
    """The write's name in a transaction, and its parameters."""
    match write:
        case Put(item, expect):
            return "Put", {"Item": encode(_indexed(Key(item["pk"], item["sk"]), item)), **_condition(expect)}
        case Delete(key, expect):
            return "Delete", {"Key": encode(key._asdict()), **_condition(expect)}
        case Check(key, expect):
            return "ConditionCheck", {"Key": encode(key._asdict()), **_condition(expect)}
        case Add(key, counters, attributes):
            return "Update", {"Key": encode(key._asdict()), **_update(counters, _indexed(key, attributes))}


def _encode(value: Any) -> dict[str, Any]:
    if isinstance(value, bool):
        return {"BOOL": value}
    return {"S": value} if isinstance(value, str) else {"N": repr(float(value) if isinstance(value, float) else value)}


def _decode(value: Mapping[str, Any]) -> Any:
    [(kind, content)] = value.items()
    if kind != "N":
        return content
    return int(content) if content.lstrip("-").isdigit() else float(content)


def _indexed(key: Key, attributes: Mapping[str, Any]) -> Mapping[str, Any]:
    if "due_at" not in attributes:
        return attributes
    return {**attributes, "due_shard": zlib.crc32((key.pk + key.sk).encode()) % DUE_SHARDS}


def _placeholders(attributes: list[tuple[str, Any]]) -> dict[str, Any]:
    names = {f"#{index}": name for index, (name, _) in enumerate(attributes)}
    values = {f":{index}": value for index, (_, value) in enumerate(attributes) if value is not None}
    return {"ExpressionAttributeNames": names} | ({"ExpressionAttributeValues": encode(values)} if values else {})


def _condition(expect: Mapping[str, Any]) -> dict[str, Any]:
    if not expect:
        return {}
    tests = (
        f"attribute_not_exists(#{index})" if value is None else f"#{index} = :{index}"
        for index, value in enumerate(expect.values())
    )
    return {"ConditionExpression": " AND ".join(tests), **_placeholders(list(expect.items()))}


def _update(counters: Mapping[str, int], attributes: Mapping[str, Any]) -> dict[str, Any]:
    changes = [*counters.items(), *attributes.items()]
    clauses = {
        "SET": ", ".join(f"#{index} = :{index}" for index in range(len(counters), len(changes))),
        "ADD": ", ".join(f"#{index} :{index}" for index in range(len(counters))),
    }
    expression = " ".join(f"{verb} {clause}" for verb, clause in clauses.items() if clause)
    return {"UpdateExpression": expression, **_placeholders(changes)} if changes else {}
