"""The reader and the entailment model, beside plain fp32 onnxruntime loops: `python -m benchmarks.reading_models`."""

import json
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from citewell.evaluation.scores import word_f1
from citewell.models.catalog import Models
from citewell.models.conversion import convert
from citewell.models.download import CONFIG, GRAPH, TOKENIZER
from citewell.models.entailment import Entailment
from citewell.models.reader import Reader
from citewell.settings import Settings
from citewell.work.budget import Budget
from tests.quality import claims
from tests.shared_data import shared

# isort: split
# After `citewell.models`, which turns their telemetry off.
import onnxruntime
from huggingface_hub import hf_hub_download


def plain(kind, name: str, folder: Path):
    """The same model and the same reading of its output, with fp32 weights and onnxruntime's default settings."""
    source = [Path(hf_hub_download(name, file)) for file in (CONFIG, TOKENIZER, "model.safetensors")]
    folder.mkdir()
    convert(source[0].parent, folder / GRAPH, quantize=False)
    for file in source[:2]:
        shutil.copy(file, folder)
    model = kind(folder)
    model._encoder._session = onnxruntime.InferenceSession(folder / GRAPH)
    return model


def answerable() -> Iterator[tuple[tuple[str, str], list[str]]]:
    """Each question of the near-misses set that has an answer, with the first paragraph that holds it."""
    folder = shared("near-misses")
    for asked in map(json.loads, (folder / "questions.jsonl").read_text().splitlines()):
        for file in asked["files"]:
            paragraphs = (folder / "files" / file).read_text().split("\n\n")
            yield (asked["query"], next(one for one in paragraphs if asked["answers"][0] in one)), asked["answers"]


def compare(work: str, ours, theirs, pairs, score) -> None:
    rates, scores = [], []
    for run in (lambda some: ours(some, Budget()), lambda some: [theirs([one], Budget())[0] for one in some]):
        run(pairs[:4])
        began = time.perf_counter()
        results = run(pairs)
        rates.append(len(pairs) / (time.perf_counter() - began))
        scores.append(100 * statistics.mean(score(results)))
    print(
        f"| {work} | {rates[0]:.0f} | {rates[1]:.0f} | {rates[0] / rates[1]:.1f} | {scores[0]:.1f}, {scores[1]:.1f} |"
    )


def main(folder: Path) -> None:
    models = Models(settings := Settings())
    print("| Work | Ours a second | Plain a second | Ratio | Score, ours and plain |\n|---|---|---|---|---|")
    pairs, answers = zip(*answerable(), strict=True)

    def f1(readings) -> Iterator[float]:
        for reading, wanted in zip(readings, answers, strict=True):
            start, end, _ = reading.spans()[0]
            yield max(word_f1(reading.text[start:end], one) for one in wanted)

    reader = plain(Reader, settings.reader_model, folder / "reader")
    compare(f"Reading: F1 on {len(pairs)} paragraphs", models.reader.read, reader.read, pairs, f1)

    labelled = [*claims.labelled(held_out=False), *claims.labelled(held_out=True)]

    def right(inferences) -> Iterator[bool]:
        return ((one.follows >= 0.5) == truth for one, (_, _, truth) in zip(inferences, labelled, strict=True))

    entailment = plain(Entailment, settings.entailment_model, folder / "entailment")
    pairs = [(passage, claim) for passage, claim, _ in labelled]
    compare(f"Entailment: accuracy on {len(pairs)} claims", models.entailment.infer, entailment.infer, pairs, right)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
