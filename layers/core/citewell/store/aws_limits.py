"""What AWS refuses. Both homes check it first, so that what works locally works deployed."""

import io
import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any, cast

from pydantic_core import to_json

from citewell.store.ports import (
    MAX_ITEM_BYTES,
    MAX_STATE_BYTES,
    MAX_TRANSACTION_BYTES,
    MAX_TRANSACTION_ITEMS,
    Key,
    Put,
    Write,
)

_NUMBER_BYTES = 21
_INDEX_BYTES = 64
"""Room for the attribute that DynamoDB's due index needs."""
_EXECUTION_NAME = re.compile(r"[A-Za-z0-9_.-]{1,80}")


def key_of(write: Write) -> Key:
    return Key(write.item["pk"], write.item["sk"]) if isinstance(write, Put) else write.key


def storable(key: Key) -> bool:
    return 0 < len(key.pk.encode()) <= 2048 and 0 < len(key.sk.encode()) <= 1024


def item_size(item: Mapping[str, Any]) -> int:
    """No less than DynamoDB counts. An item that it would refuse is a `ValueError`."""
    size = _INDEX_BYTES
    for name, value in item.items():
        if isinstance(value, str):
            size += len(name) + len(value.encode())
        elif isinstance(value, int | float) and math.isfinite(value):
            size += len(name) + _NUMBER_BYTES
        else:
            raise ValueError(f"The attribute {name} is not a string, a finite number or a boolean.")
    if size > MAX_ITEM_BYTES:
        raise ValueError(f"An item of {size} bytes is over the limit of {MAX_ITEM_BYTES}.")
    return size


def check_writes(writes: Sequence[Write]) -> list[int]:
    """Gives the size of each item that is put."""
    keys = {key_of(write) for write in writes}
    if len(writes) > MAX_TRANSACTION_ITEMS:
        raise ValueError(f"A transaction of {len(writes)} items is over the limit of {MAX_TRANSACTION_ITEMS}.")
    if len(keys) < len(writes):
        raise ValueError("A transaction names one key twice.")
    if not all(map(storable, keys)):
        raise ValueError("A partition key has 1 to 2,048 bytes, and a sort key 1 to 1,024.")
    sizes = [item_size(write.item) for write in writes if isinstance(write, Put)]
    if sum(sizes) > MAX_TRANSACTION_BYTES:
        raise ValueError(f"A transaction of {sum(sizes)} bytes is over the limit of {MAX_TRANSACTION_BYTES}.")
    return sizes


def check_blob_key(key: str) -> str:
    if len(key.encode()) > 1024 or "\\" in key or any(not part or part[0] == "." for part in key.split("/")):
        raise ValueError(f"{key!r} is not a blob key: it has at most 1,024 bytes, and no part is empty or hidden.")
    return key


def check_execution_name(name: str) -> str:
    if not _EXECUTION_NAME.fullmatch(name):
        raise ValueError(f"{name!r} is not an execution name: use 1 to 80 letters, digits, '_', '.' or '-'.")
    return name


def encode_state(state: object) -> str:
    encoded = to_json(state)
    if len(encoded) > MAX_STATE_BYTES:
        raise ValueError(f"A state of {len(encoded)} bytes is over the limit of {MAX_STATE_BYTES}.")
    return encoded.decode()


class _Sink(io.RawIOBase):
    def __init__(self, take: Callable[[bytes], object]) -> None:
        self._take = take
        self._written = 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._written

    def write(self, data: Any) -> int:
        chunk = bytes(data)
        self._take(chunk)
        self._written += len(chunk)
        return len(chunk)


def forward_only(take: Callable[[bytes], object]) -> IO[bytes]:
    """A stream that hands on what is written to it. Like an upload to S3, it cannot seek."""
    return cast(IO[bytes], _Sink(take))
