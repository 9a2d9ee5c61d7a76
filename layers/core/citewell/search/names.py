"""Which names each passage of a segment has, as arrays that can be joined without reading any passage."""

from array import array
from collections.abc import Sequence
from struct import Struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from citewell.text.names import Wording, id_of, key_of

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
        self._digests = array("Q")
        self._mentions = bytearray()

    def add_passage(self, row: int, title: str, text: str, mentions: Sequence[str]) -> None:
        """A name counts only where the passage has it, and so does the file's title."""
        title_key = key_of(title)
        for key, spelling in Wording(text).among([title, *mentions]).items():
            self.add(row, key, spelling, is_title=key == title_key)

    def add(self, row: int, key: str, spelling: str, *, is_title: bool = False) -> None:
        number = self._numbers.setdefault(spelling, len(self._numbers))
        if number == len(self._digests):
            self._digests.append(digest_of(id_of(key)))
        self._mentions += _PACKED_MENTION.pack(row, number, is_title)

    def names(self) -> Names:
        spellings = "".join(f"{spelling}\n" for spelling in self._numbers).encode()
        return Names(spellings, np.array(self._digests, DIGEST), np.frombuffer(bytes(self._mentions), MENTION))
