"""Which names each passage of a segment has, as arrays that can be joined without reading any passage."""

from collections.abc import Mapping, Sequence
from struct import Struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from citewell.text.names import Wording, hash_of, key_of

MENTION = np.dtype([("row", "<i4"), ("spelling", "<i4"), ("is_title", "?")])
_PACKED_MENTION = Struct("<ii?")
DIGEST = np.dtype("<u8")


class Names(NamedTuple):
    spellings: bytes
    """Each way in which a name is written, one to a line."""
    digests: NDArray[np.uint64]
    """For each spelling, `digest_of` its entity's id."""
    mentions: NDArray[np.void]
    """In order of row, and within a row in the order met. A row names an entity once."""

    def spelled(self) -> list[str]:
        return self.spellings.decode().split("\n")[:-1]


def digest_of(entity_id: str) -> int:
    """The id's first 64 bits."""
    return int(entity_id[4:20], 16)


class NamesWriter:
    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._digests = bytearray()
        self._mentions = bytearray()

    def add_passage(self, row: int, title: str, text: str, mentions: Sequence[str]) -> None:
        """A name counts only where the passage has it, and so does the file's title."""
        self.add(row, Wording(text).among([title, *mentions]), key_of(title))

    def add(self, row: int, spellings: Mapping[str, str], title_key: str = "") -> None:
        numbers = self._numbers
        for key, spelling in spellings.items():
            if (number := numbers.get(spelling)) is None:
                number = numbers[spelling] = len(numbers)
                self._digests += hash_of(key)[: DIGEST.itemsize]
            self._mentions += _PACKED_MENTION.pack(row, number, key == title_key)

    def names(self) -> Names:
        digests = np.frombuffer(self._digests, ">u8").astype(DIGEST)
        return Names("\n".join([*self._numbers, ""]).encode(), digests, np.frombuffer(bytes(self._mentions), MENTION))
