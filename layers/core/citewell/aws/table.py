"""The table on DynamoDB."""

import random
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from botocore.exceptions import ClientError

from citewell.aws.clients import code_of, reaching
from citewell.errors import Unavailable
from citewell.store.aws_limits import check_writes, storable
from citewell.store.ports import Add, Check, ConditionFailed, Delete, Item, Key, Page, Put, Write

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


if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient

DUE_INDEX = "due"
_ATTEMPTS = 8
_CONTENDED = ("TransactionCanceledException", "TransactionConflictException")


def _attempts() -> Iterator[None]:
    for number in range(_ATTEMPTS):
        yield
        time.sleep(random.uniform(0, min(0.4, 0.02 * 2**number)))
    raise Unavailable("DynamoDB is busy with other changes to the same items. Try again.", retry_after=1)


class DynamoTable:
    def __init__(self, client: "DynamoDBClient", name: str) -> None:
        self._client = client
        self._name = name

    def get(self, key: Key) -> Item | None:
        if not storable(key):
            return None
        with reaching("DynamoDB"):
            found = self._client.get_item(TableName=self._name, Key=encode(key._asdict()), ConsistentRead=True)
        return decode(found["Item"]) if "Item" in found else None

    def get_many(self, keys: Sequence[Key]) -> list[Item | None]:
        wanted = [encode(key._asdict()) for key in dict.fromkeys(keys) if storable(key)]
        found: dict[Key, Item] = {}
        for start in range(0, len(wanted), 100):
            request: Any = {self._name: {"Keys": wanted[start : start + 100], "ConsistentRead": True}}
            for _ in _attempts():
                with reaching("DynamoDB"):
                    reply = self._client.batch_get_item(RequestItems=request)
                items = map(decode, reply["Responses"].get(self._name, []))
                found |= {Key(item["pk"], item["sk"]): item for item in items}
                if not (request := reply.get("UnprocessedKeys")):
                    break
        return [found.get(key) for key in keys]

    def query(
        self, pk: str, prefix: str = "", *, after: str | None = None, limit: int | None = None, descending: bool = False
    ) -> Page:
        if not storable(Key(pk, prefix or "any")):
            return Page([], None)
        request: dict[str, Any] = {
            "KeyConditionExpression": "pk = :pk" + (" AND begins_with(sk, :prefix)" if prefix else ""),
            "ExpressionAttributeValues": encode({":pk": pk} | ({":prefix": prefix} if prefix else {})),
        }
        # DynamoDB refuses a start key outside the range. Such a key leaves all of the range, or none.
        if after and after.startswith(prefix):
            request["ExclusiveStartKey"] = encode({"pk": pk, "sk": after.encode()[:1024].decode(errors="ignore")})
        elif after is not None and (after <= prefix) == descending:
            return Page([], None)
        if limit:
            request["Limit"] = limit
        with reaching("DynamoDB"):
            reply = self._client.query(
                TableName=self._name, ConsistentRead=True, ScanIndexForward=not descending, **request
            )
        last = reply.get("LastEvaluatedKey")
        return Page([decode(item) for item in reply["Items"]], last["sk"]["S"] if last else None)

    def transact(self, writes: Sequence[Write]) -> None:
        check_writes(writes)
        writes = [write for write in writes if not isinstance(write, Check) or write.expect]
        # A lone write is atomic as it is, and costs half of what it would in a transaction.
        if len(writes) == 1 and isinstance(writes[0], Put | Delete):
            self._write(partial(self._write_alone, writes[0]))
        elif writes:
            items: Any = [{name: {"TableName": self._name, **request}} for name, request in map(request_for, writes)]
            self._write(partial(self._client.transact_write_items, TransactItems=items))

    def add(self, write: Add) -> Item:
        check_writes([write])
        update = partial(self._client.update_item, TableName=self._name, ReturnValues="ALL_NEW")
        return decode(self._write(partial(update, **request_for(write)[1]))["Attributes"])

    def due(self, now: float, limit: int) -> list[Key]:
        found: list[Item] = []
        for shard in range(DUE_SHARDS):
            with reaching("DynamoDB"):
                reply = self._client.query(
                    TableName=self._name,
                    IndexName=DUE_INDEX,
                    KeyConditionExpression="due_shard = :shard AND due_at <= :now",
                    ExpressionAttributeValues=encode({":shard": shard, ":now": now}),
                    Limit=limit,
                )
            found += map(decode, reply["Items"])
        return [Key(item["pk"], item["sk"]) for item in sorted(found, key=lambda item: item["due_at"])[:limit]]

    def shred(self) -> None:
        """DynamoDB's stream keeps a value for a day, and its backups for `RecoveryDays`. Neither can be edited."""

    def _write_alone(self, write: Put | Delete) -> None:
        request: dict[str, Any] = request_for(write)[1] | {"ReturnValuesOnConditionCheckFailure": "ALL_OLD"}
        try:
            (self._client.put_item if isinstance(write, Put) else self._client.delete_item)(
                TableName=self._name, **request
            )
        except ClientError as error:
            # If a reply was lost and boto3 sent the write again, the condition fails against the write itself.
            reply: Any = error.response
            repeated = (
                code_of(error) == "ConditionalCheckFailedException" and reply["ResponseMetadata"]["RetryAttempts"]
            )
            if not (repeated and decode(reply.get("Item", {})) == (write.item if isinstance(write, Put) else {})):
                raise

    def _write(self, call: Callable[[], Any]) -> Any:
        for _ in _attempts():
            with reaching("DynamoDB"):
                try:
                    return call()
                except ClientError as error:
                    reply: Any = error.response
                    reasons = {reason.get("Code") for reason in reply.get("CancellationReasons", [])}
                    if code_of(error) == "ConditionalCheckFailedException" or "ConditionalCheckFailed" in reasons:
                        raise ConditionFailed from None
                    if "ValidationError" in reasons:
                        raise ValueError(str(error)) from error
                    if code_of(error) not in _CONTENDED:
                        raise
        raise AssertionError("unreachable")
