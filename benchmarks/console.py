"""The console's table at 2,000 rows, beside the same table at 100. Needs Chromium.

python -m benchmarks.console

Each time runs from the user's action until the result is on screen, and is the median of five, taken in turns.
"""

import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.harness import heading, ms, row
from tests.console.browser import Console, chromium, page_of
from tests.servers import CollectionApi, ServerProcess
from tests.tables.leases import COLUMNS, LEASES, finished, start

ROWS, FEW = 2000, 100
TURNS = 5

# Runs an action in the page, and gives the milliseconds until a frame has been drawn with a new match of `selector`.
TIMED = """async ([action, argument, selector]) => {
  const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  const [before, began] = [document.querySelector(selector), performance.now()];
  if (action === "go") location.hash = argument;
  else if (action === "click") document.querySelector(argument).click();
  else {
    const grouping = document.querySelector("[name=group_by]");
    grouping.value = argument;
    grouping.dispatchEvent(new Event("change"));
  }
  while ([null, before].includes(document.querySelector(selector))) await frame();
  await frame();
  return performance.now() - began;
}"""


def table_of(collection: CollectionApi, rows: int) -> str:
    texts = list(LEASES.values())
    files = [{"path": f"/{number:04}.md", "text": texts[number % len(texts)]} for number in range(rows)]
    for first in range(0, rows, 1000):
        collection.add(files[first : first + 1000])
    return page_of(collection, f"tables/{finished(collection, start(collection, COLUMNS), 600)['id']}")


def seconds_for(console: Console, table: str) -> dict[str, float]:
    console.go("Status")
    steps = {
        "Open the table": ["go", table, ".grid"],
        "Sort": ["click", ".grid thead .number button", ".grid"],
        "Open a quote": ["click", ".grid td button", "mark"],
        "Group": ["group", "0", ".groups"],
    }
    seconds = {name: console.evaluate(TIMED, step) / 1000 for name, step in steps.items()}
    expect(console.locator("tbody tr")).to_have_count(FEW)
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ServerProcess(Path(folder)) as server, chromium() as browser:
        tables = [table_of(server.api.collection(), rows) for rows in (ROWS, FEW)]
        console = Console(browser.new_page())
        console.url = server.api.url
        console.sign_in(server.api.key)
        turns = [[seconds_for(console, table) for table in tables] for _ in range(TURNS + 1)][1:]
    heading()
    for name in turns[0][0]:
        large, small = (statistics.median(turn[which][name] for turn in turns) for which in (0, 1))
        row(f"{name}, {ROWS:,} rows", ms(large), f"{FEW} rows: {ms(small)}", f"{large / small:.2f}×", "")


if __name__ == "__main__":
    main()
