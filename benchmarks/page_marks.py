"""How often a quote from a PDF is found again on its page, to be marked there.

python -m benchmarks.page_marks [FOLDER...]

It draws up to 20 passages of each file at random. That a quote's words are found does not show that the right place
was chosen where the page has them twice.
"""

import random
import statistics
import sys
import time
from pathlib import Path

from citewell.formats.isolation import PageOrder
from citewell.formats.page_picture import draw_page
from citewell.formats.reader import read_document
from tests.shared_data import ROOT

EACH, WHOLE_FROM, AROUND = 20, 0.9, 400


def shares_in(path: Path) -> list[tuple[float, float]]:
    """For each quote: the share of it that was marked, and the processor seconds that its page took."""
    data = path.read_bytes()
    document, results = read_document(data, path.name), []
    for passage in random.Random(1).sample(document.passages, min(EACH, len(document.passages))):
        before, began = min(passage.start, AROUND), time.process_time()
        text = document.text[passage.start - before : passage.end + AROUND]
        order = PageOrder(number=passage.page, text=text, quote=(before, before + passage.end - passage.start))
        results.append((draw_page(data, order).share_marked, time.process_time() - began))
    return results


def main() -> None:
    print("| Files | Quotes | Marked whole | In part | Not at all | Processor time a page |\n|---|---|---|---|---|---|")
    for folder in map(Path, sys.argv[1:] or [ROOT / "filings" / "files"]):
        shares, seconds = zip(*(one for path in sorted(folder.rglob("*.pdf")) for one in shares_in(path)), strict=True)
        whole, none = sum(share >= WHOLE_FROM for share in shares), shares.count(0)
        counts = " | ".join(map(str, (len(shares), whole, len(shares) - whole - none, none)))
        print(f"| {folder} | {counts} | {statistics.median(seconds) * 1000:.0f} ms |")


if __name__ == "__main__":
    main()
