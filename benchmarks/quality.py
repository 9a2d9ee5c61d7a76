"""Quality on held-out questions, beside plain BM25: `citewell eval` for each set, printed as Markdown rows.

python -m benchmarks.quality                      every set
python -m benchmarks.quality dairy 2wiki --limit 50
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from benchmarks.fit_weights import FITTED_CHAINS, FITTED_QUESTIONS
from benchmarks.harness import row
from citewell.evaluation.beir import path_of
from citewell.evaluation.calibration import calibration_error, reliability
from tests.quality.labelled import INCIDENTS, SETS, SPLITS
from tests.shared_data import ROOT


class Trial(NamedTuple):
    questions: Path
    files: Path | None = None
    """When they are not the questions' own."""
    mode: str = "standard"
    skipped: int = 0
    """The first questions, which weights were fitted on."""
    flags: tuple[str, ...] = ()


HOTPOTQA, WIKI = ROOT / "hotpotqa", ROOT / "2wiki"
MANUALS_TUNED_ON = 38
TRIALS = {
    **{name: Trial(*SPLITS[name][:2], skipped=SPLITS[name][2]) for name in ("near-misses", "dairy")},
    **{f"plain-{name}": Trial(*SPLITS[name][:2], skipped=SPLITS[name][2]) for name in ("filings", "agreements")},
    "filings": Trial(ROOT / "filings/questions.jsonl", mode="ultra"),
    "chains": Trial(SETS / "chains/questions.jsonl", HOTPOTQA, "ultra", FITTED_CHAINS),
    "hotpotqa": Trial(HOTPOTQA, None, "ultra", FITTED_QUESTIONS),
    "2wiki": Trial(WIKI, None, "ultra", FITTED_QUESTIONS),
    "hotpotqa-no-titles": Trial(HOTPOTQA, None, "ultra", FITTED_QUESTIONS, ("--no-titles",)),
    "2wiki-no-titles": Trial(WIKI, None, "ultra", FITTED_QUESTIONS, ("--no-titles",)),
    "hotpotqa-on-2wiki": Trial(HOTPOTQA, WIKI, "standard", FITTED_QUESTIONS, ("--unanswerable",)),
    "2wiki-on-incidents": Trial(WIKI, INCIDENTS / "files", "ultra", FITTED_QUESTIONS, ("--unanswerable",)),
}
COLUMNS = {
    "Recall@5": "recall_at_5",
    "Right file first": "right_file_first",
    "Right page": "right_page_in_5",
    "Short-answer F1": "short_answer_f1",
    "In the first quote": "first_quote_match",
    "In a quote": "quote_match",
    "Wrongly not found": "not_found_answerable",
    "Declined": "not_found_unanswerable",
    "Calibration error": "calibration_error",
}


def with_stored_paths(questions: Path, folder: Path) -> Path:
    """These name a BEIR corpus's rows by id, and `citewell eval` gives each an opaque path."""
    rows = [json.loads(line) for line in questions.read_text().splitlines()]
    renamed = (own | {"files": [path_of(Path(file).stem) for file in own["files"]]} for own in rows)
    (folder / questions.name).write_text("\n".join(map(json.dumps, renamed)))
    return folder / questions.name


def evaluate(trial: Trial, options: argparse.Namespace) -> dict:
    with tempfile.TemporaryDirectory() as scratch:
        is_by_id = trial.questions.is_file() and trial.files == HOTPOTQA
        questions = with_stored_paths(trial.questions, Path(scratch)) if is_by_id else trial.questions
        command = [sys.executable, "-m", "citewell", "eval", questions, "--mode", trial.mode, "--json", *trial.flags]
        command += ["--skip", str(trial.skipped), "--data-dir", options.data_dir, "--concurrency", "2"]
        command += ["--files", trial.files] if trial.files else []
        command += ["--limit", str(options.limit)] if options.limit else []
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def cell(report: dict, measure: str) -> str:
    ours, plain = report["citewell"][measure], report["bm25"][measure]
    is_ranking = measure in ("recall_at_5", "right_file_first")
    return "" if ours is None else f"{ours:.1f}" + (f" ({plain:.1f})" if is_ranking else "")


def right_and_wrong(outcomes: list[dict]) -> list[str]:
    """Right leads with the value, or declines rightly. Wrong leads with another, or its quotes lack the answer."""
    right = [one["is_right"] and bool(one["short_answer"] or not one["cited"]) for one in outcomes]
    wrong = [bool(one["cited"]) and not one["is_right"] for one in outcomes]
    return [f"{100 * sum(own) / len(own):.0f}" for own in (right, wrong)]


def print_reliability(outcomes: list[dict]) -> None:
    bands = reliability([(one["confidence"], one["is_right"]) for one in outcomes if one["confidence"] is not None])
    print("\n| Confidence | Answers | Mean confidence | Right |\n|---|--:|--:|--:|")
    for band in bands:
        row(f"{band.lowest} to {band.highest}", str(band.answers), f"{band.confidence:.0f}", f"{band.right:.0f}")
    print(f"\nCalibration error over the sets with near misses: {calibration_error(bands)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", metavar="SET", help=", ".join(TRIALS))
    parser.add_argument("--limit", type=int, help="ask only the first N held-out questions of each set")
    parser.add_argument("--data-dir", type=Path, default=user_cache_path("citewell") / "quality", help="keeps indexes")
    parser.add_argument("--reports", type=Path, help="a folder for each set's full report, with every answer")
    parser.add_argument("--manuals", type=Path, help="adds plain-manuals: the files that sets/SOURCE.md lists")
    options = parser.parse_args()
    if options.manuals:
        TRIALS["plain-manuals"] = Trial(SETS / "manuals/questions.jsonl", options.manuals, skipped=MANUALS_TUNED_ON)
    if unknown := set(options.sets) - set(TRIALS):
        parser.error(f"no such set: {', '.join(sorted(unknown))}")
    print(f"| Set | Mode | Questions | {' | '.join(COLUMNS)} | Right | Wrong |\n{'|---' * (len(COLUMNS) + 5)}|")
    with_near_misses = []
    for name in options.sets or TRIALS:
        report = evaluate(TRIALS[name], options)
        cells = [cell(report, one) for one in COLUMNS.values()]
        cells += right_and_wrong(report["outcomes"]) if name.startswith("plain-") else ["", ""]
        row(name, report["mode"], str(report["questions"]), *cells)
        with_near_misses += report["outcomes"] if name in SPLITS else []
        if options.reports:
            options.reports.mkdir(parents=True, exist_ok=True)
            (options.reports / f"{name}.json").write_text(json.dumps(report))
    if with_near_misses:
        print_reliability(with_near_misses)


if __name__ == "__main__":
    main()
