"""The compound files that DOC, PPT, XLS and MSG are stored in, and reading numbers from their streams."""

import io
import struct

from olefile import OleFileIO


class Compound:
    def __init__(self, data: bytes) -> None:
        self._file = OleFileIO(io.BytesIO(data))
        self.paths = {"/".join(path).lower(): path for path in self._file.listdir()}
        """Of every stream, in lower case."""

    def stream(self, path: str) -> bytes:
        """Empty if there is none."""
        found = self.paths.get(path.lower())
        return bytes(self._file.openstream(found).read()) if found else b""


def number(data: bytes, offset: int, code: str = "I") -> int:
    """`code` is that of `struct`. The order is little-endian."""
    return int(struct.unpack_from(f"<{code}", data, offset)[0])


def numbers(data: bytes, offset: int, count: int, code: str = "I") -> tuple[int, ...]:
    return struct.unpack_from(f"<{count}{code}", data, offset)


def code_units(data: bytes) -> str:
    """UTF-16 with a character for each unit, since these formats count positions in units. `tidy` joins the pairs."""
    text = data[: len(data) // 2 * 2].decode("utf-16-le", "surrogatepass")
    return text if len(text) == len(data) // 2 else "".join(map(chr, numbers(data, 0, len(data) // 2, "H")))


def counted_text(data: bytes, offset: int, code: str = "H") -> tuple[str, int]:
    """UTF-16 after its length, and where it ends."""
    start = offset + struct.calcsize(code)
    end = start + 2 * number(data, offset, code)
    return data[start:end].decode("utf-16-le", "replace"), end
