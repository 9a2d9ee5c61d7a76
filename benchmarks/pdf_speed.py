"""CPU time to read the filings set, beside the released reader. It needs git and the shared data.

    python -m benchmarks.pdf_speed

Each reader has a process of its own, and they take turns file by file, so both meet the same load on the machine.
"""

import subprocess
import sys
from pathlib import Path

from benchmarks.released import RELEASED, ROOT, environment_for, released_source
from tests.shared_data import shared

_READ = """
import sys, time
from pathlib import Path
from {module} import read_document
for line in sys.stdin:
    data, start = Path(line.strip()).read_bytes(), time.process_time()
    read_document(data, "a.pdf")
    print(time.process_time() - start, flush=True)
"""


def reader(source: Path, module: str) -> subprocess.Popen[str]:
    # With no PATH there is no Tesseract, whose time is not the reader's.
    environment = environment_for(source) | {"PATH": ""}
    command = [sys.executable, "-c", _READ.format(module=module)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)


def seconds(process: subprocess.Popen[str], path: Path) -> float:
    assert process.stdin and process.stdout
    print(path, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def main() -> None:
    with (
        released_source() as source,
        reader(source, "citewell.formats.reader") as released,
        reader(ROOT, "citewell.formats.reader") as current,
    ):
        paths = sorted(shared("filings").glob("files/*.pdf"))
        times = [(seconds(released, path), seconds(current, path)) for path in paths]
    before, now = map(sum, zip(*times, strict=True))
    print(f"{len(paths)} filings: {before:.1f} CPU s at {RELEASED}, {now:.1f} now ({now / before:.2f}x)")


if __name__ == "__main__":
    main()
