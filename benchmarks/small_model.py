"""Answers with a small language model on llama.cpp, beside the same questions with none: `make bench-model`.

The questions are the last 40 of the near-misses set.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import row
from tests.models.llama import llama_server
from tests.shared_data import shared

QUESTIONS = 40
SETTINGS = {
    "OPENAI_MODEL": "small",
    "OPENAI_TEMPERATURE": "0",
    "OPENAI_MAX_CONTEXT": "1200",
    "OPENAI_MAX_TOKENS": "120",
    "CITEWELL_BUDGET_STANDARD_SECONDS": "600",
}
MEASURES = {
    "Answer in the text": "answer_match",
    "Answer in a cited quote": "quote_match",
    "Right file first": "right_file_first",
    "Sentences that their quotes support": "citation_support",
    "Exact quotes": "exact_quotes",
    "Near misses declined": "not_found_unanswerable",
    "Answerable ones declined": "not_found_answerable",
}


def evaluate(folder: Path, name: str, settings: dict[str, str]) -> dict:
    command = [sys.executable, "-m", "citewell", "eval", folder / "questions.jsonl", "--json", "--concurrency", "1"]
    command += ["--files", shared("near-misses") / "files", "--data-dir", folder / "data"]
    report = subprocess.run(command, env=os.environ | settings, stdout=subprocess.PIPE, check=True).stdout
    (folder / f"{name}.json").write_bytes(report)
    return json.loads(report)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    lines = (shared("near-misses") / "questions.jsonl").read_text().splitlines()
    (folder / "questions.jsonl").write_text("\n".join(lines[-QUESTIONS:]))
    without = evaluate(folder, "without", {})
    with llama_server("--threads 2") as url:
        helped = evaluate(folder, "with", SETTINGS | {"OPENAI_BASE_URL": url})
    print("| Measure | No model | With the model |\n|---|--:|--:|")
    for name, measure in MEASURES.items():
        row(name, *(f"{report['citewell'][measure]:.1f}" for report in (without, helped)))
    row("Answers that the model wrote", "0", str(sum(one["writer"] == "model" for one in helped["outcomes"])))


if __name__ == "__main__":
    main(Path("build/small-model"))
