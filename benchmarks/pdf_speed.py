"""CPU time to read large files, beside the released reader and pdfium's bare text. It needs git and the shared data.

    python -m benchmarks.pdf_speed

Each reader has a process of its own, and they take turns file by file, so both meet the same load on the machine.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import large_files
from benchmarks.harness import row
from benchmarks.released import RELEASED, ROOT, environment_for, released_source
from tests.shared_data import shared

_OURS = "from citewell.formats.reader import read_document as read"
_BARE = """
import pypdfium2
def read(data, name):
    for page in pypdfium2.PdfDocument(data):
        page.get_textpage().get_text_range()
"""
_TIMING = """
import gc, sys, time
from pathlib import Path
gc.set_threshold(20_000, 20, 20)
for line in sys.stdin:
    path = Path(line.strip())
    data, start = path.read_bytes(), time.process_time()
    read(data, path.name)
    print(time.process_time() - start, flush=True)
"""


def reader(source: Path, code: str) -> subprocess.Popen[str]:
    # With no PATH there is no Tesseract, whose time is not the reader's.
    environment = environment_for(source) | {"PATH": ""}
    command = [sys.executable, "-c", code + _TIMING]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)


def seconds(process: subprocess.Popen[str], path: Path) -> float:
    assert process.stdin and process.stdout
    print(path, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def main() -> None:
    print("| Work | Measured | Beside | Ratio |\n|---|---|---|--:|")
    with (
        released_source() as source,
        reader(source, _OURS) as released,
        reader(ROOT, _OURS) as current,
        reader(ROOT, _BARE) as bare,
        tempfile.TemporaryDirectory() as scratch,
    ):
        paths = sorted(shared("filings").glob("files/*.pdf"))
        times = [[seconds(one, path) for one in (released, current, bare)] for path in paths]
        before, now, least = map(sum, zip(*times, strict=True))
        row(f"Reading {len(paths)} filings", f"{now:.1f} s", f"{RELEASED}, {before:.1f} s", f"{now / before:.2f}×")
        row("The same", f"{now:.1f} s", f"pdfium's bare text, {least:.1f} s", f"{now / least:.2f}×")
        (sheet := Path(scratch) / "rows.csv").write_bytes(large_files.csv(100_000))
        turns = [[seconds(one, sheet) for one in (released, current)] for _ in range(5)]
        before, now = map(min, zip(*turns, strict=True))
        row("A CSV file of 100,000 rows", f"{now:.2f} s", f"{RELEASED}, {before:.2f} s", f"{now / before:.2f}×")


if __name__ == "__main__":
    main()
