"""How reading time and memory grow with a file's size. Linux only.

    python benchmarks/large_files.py

Each file is read in a fresh process, at full size and at a tenth of it. What a tiny file of the same format costs
(starting up, loading the parser) is left out. A ratio near 10 means growth in step with size.
"""

import io
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from citewell.formats.isolation import Parser
from citewell.formats.reader import read_document
from citewell.settings import Settings

WORDS = ["queue", "worker", "invoice", "restore", "billing", "outage", "ledger", "review", "of", "the", "and", "was"]


def sentence(choose: random.Random) -> str:
    return " ".join(choose.choices(WORDS, k=16)).capitalize() + "."


def rows(count: int) -> list[tuple[object, ...]]:
    choose = random.Random(0)
    body = [(number, f"FileGroup {number}", number / 4, *choose.choices(WORDS, k=3)) for number in range(count)]
    return [("Id", "Name", "Cost", "Kind", "Stage", "Owner"), *body]


def pdf(pages: int) -> bytes:
    from fpdf import FPDF

    choose, document = random.Random(0), FPDF()
    document.set_font("helvetica", size=10)
    for _ in range(pages):
        document.add_page()
        for line in range(40):
            document.text(15, 20 + 5 * line + 4 * (line // 5), sentence(choose))
    return bytes(document.output())


def pdf_table(count: int) -> bytes:
    from fpdf import FPDF

    (header, *body), document = rows(count), FPDF()
    document.set_font("helvetica", size=9)
    for start in range(0, count, 40):
        document.add_page()
        for line, row in enumerate([header, *body[start : start + 40]]):
            for column, cell in enumerate(row):
                document.rect(14 + 30 * column, 16 + 6 * line, 30, 6)
                document.text(15 + 30 * column, 20 + 6 * line, str(cell))
    return bytes(document.output())


def xlsx(count: int) -> bytes:
    from openpyxl import Workbook  # type: ignore[import-untyped]

    book, buffer = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    for row in rows(count):
        sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def csv(count: int) -> bytes:
    return "".join(",".join(map(str, row)) + "\r\n" for row in rows(count)).encode()


def markdown(sections: int) -> bytes:
    choose = random.Random(0)
    return "".join(
        f"## FileGroup {number}\n\n{' '.join(sentence(choose) for _ in range(6))}\n\n" for number in range(sections)
    ).encode()


def docx(paragraphs: int) -> bytes:
    from docx import Document

    choose, document, buffer = random.Random(0), Document(), io.BytesIO()
    last = document.add_paragraph()
    for _ in range(paragraphs):
        last.insert_paragraph_before(sentence(choose)).add_run(sentence(choose)).bold = True
    document.save(buffer)
    return buffer.getvalue()


def html(count: int) -> bytes:
    return ("<table>" + "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in rows(count))).encode()


CASES: list[tuple[str, Callable[[int], bytes], int, str]] = [
    ("pdf", pdf, 1_000, "pages"),
    ("pdf", pdf_table, 10_000, "ruled rows"),
    ("xlsx", xlsx, 100_000, "rows"),
    ("csv", csv, 100_000, "rows"),
    ("docx", docx, 30_000, "paragraphs"),
    ("html", html, 30_000, "rows"),
    ("md", markdown, 20_000, "sections"),
]


def peak_megabytes() -> float:
    """From /proc, because `ru_maxrss` starts at the parent's size."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def measure(tiny: Path, path: Path) -> None:
    read_document(tiny.read_bytes(), tiny.name)
    memory, start = peak_megabytes(), time.process_time()
    read_document(path.read_bytes(), path.name)
    print(json.dumps([time.process_time() - start, peak_megabytes() - memory]))


def compare_sizes(folder: Path) -> None:
    print("| File | CPU time | Against a tenth | Added memory | Against a tenth |\n|---|---|---|---|---|")
    for extension, build, size, unit in CASES:
        tiny, *paths = (folder / f"{count}.{extension}" for count in (2, size // 10, size))
        for path in (tiny, *paths):
            path.write_bytes(build(int(path.stem)))
        tenth, full = (json.loads(subprocess.check_output([sys.executable, __file__, tiny, path])) for path in paths)
        time_taken = f"{full[0]:.1f} s | {full[0] / tenth[0]:.1f}×"
        memory = f"{full[1]:.0f} MB | {full[1] / max(tenth[1], 1):.1f}×"
        print(f"| {extension.upper()}, {size:,} {unit} | {time_taken} | {memory} |", flush=True)


def compare_isolation(count: int = 5_000) -> None:
    note, parser = markdown(1), Parser(Settings())
    costs = []
    for read in (read_document, parser.parse):
        read(note, "note.md")
        start = time.perf_counter()
        for _ in range(count):
            read(note, "note.md")
        costs.append((time.perf_counter() - start) / count * 1000)
    parser.close()
    print(f"A small note: {costs[0]:.2f} ms in process, {costs[1]:.2f} ms in a worker ({costs[1] / costs[0]:.1f}x)")


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(*map(Path, sys.argv[1:]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            compare_sizes(Path(scratch))
        compare_isolation()
