"""The local models beside plain onnxruntime loops over the same models in fp32: `python -m benchmarks.models`."""

import tempfile
import time
from pathlib import Path

import numpy as np
from tokenizers import Padding, Tokenizer, Truncation

from citewell.models.catalog import Models
from citewell.models.conversion import convert
from citewell.models.download import RERANKER
from citewell.settings import Settings
from citewell.work.budget import Budget
from tests.quality import public_sets

# isort: split
# After `citewell.models`, which turns their telemetry off.
import onnxruntime
from huggingface_hub import hf_hub_download

QUESTIONS = 60
OTHER_FILES = 200
RERANKED = 8
TIMED = 192
PEER_EMBEDDER = "Xenova/all-MiniLM-L6-v2"


class Plain:
    """onnxruntime's default settings, and texts in the order they come."""

    def __init__(self, graph, tokenizer, max_tokens):
        self.session = onnxruntime.InferenceSession(graph)
        self.tokenizer = Tokenizer.from_file(tokenizer).compile()
        self.truncation = Truncation(max_tokens)

    def encode(self, inputs):
        batch = self.tokenizer.encode_batch(inputs, padding=Padding(), truncation=self.truncation)
        return (np.array([getattr(one, name) for one in batch]) for name in ("ids", "type_ids", "attention_mask"))

    def embed(self, texts, size):
        rows = []
        for start in range(0, len(texts), size):
            ids, types, mask = self.encode(texts[start : start + size])
            states = self.session.run(None, {"input_ids": ids, "token_type_ids": types, "attention_mask": mask})[0]
            rows.extend((states * mask[..., None].astype(np.float32)).sum(axis=1))
        return np.array(rows) / np.linalg.norm(rows, axis=1, keepdims=True)

    def score(self, pairs):
        feeds = (dict(zip(("ids", "types"), self.encode([pair]), strict=False)) for pair in pairs)
        return np.array([self.session.run(None, feed)[0][0, 0] for feed in feeds])


def rate(work):
    started = time.perf_counter()
    work()
    return TIMED / (time.perf_counter() - started)


def recall_at_5(rankings, paths, questions):
    found = ({paths[row] for row in ranking[:5]} for ranking in rankings)
    return 100 * np.mean([len(q.paths & top) / len(q.paths) for q, top in zip(questions, found, strict=True)])


def main():
    models, budget = Models(Settings()), Budget()
    corpus, questions = public_sets.corpus("hotpotqa"), public_sets.questions("hotpotqa")[:QUESTIONS]
    paths = sorted({*list(corpus)[:OTHER_FILES], *(path for question in questions for path in question.paths)})
    texts, asked = [corpus[path] for path in paths], [question.text for question in questions]

    embedder = Plain(*(hf_hub_download(PEER_EMBEDDER, file) for file in ("onnx/model.onnx", "tokenizer.json")), 256)
    source = [Path(hf_hub_download(RERANKER, file)) for file in ("config.json", "model.safetensors", "tokenizer.json")]
    with tempfile.TemporaryDirectory() as folder:
        convert(source[0].parent, Path(folder) / "fp32.onnx", quantize=False)
        reranker = Plain(Path(folder) / "fp32.onnx", source[2], 384)

    ours = np.argsort(-models.embedder.embed(asked, budget) @ models.embedder.embed(texts, budget).T)
    plain = np.argsort(-embedder.embed(asked, 1) @ embedder.embed(texts, 1).T)
    embedded = [recall_at_5(ranking, paths, questions) for ranking in (ours, plain)]
    candidates = plain[:, :RERANKED]
    pairs = [(question, texts[row]) for question, rows in zip(asked, candidates, strict=True) for row in rows]
    reranked = [
        recall_at_5(np.take_along_axis(candidates, np.argsort(-logits.reshape(-1, RERANKED)), 1), paths, questions)
        for logits in (models.reranker.score_pairs(pairs, budget), reranker.score(pairs))
    ]

    texts, pairs = texts[:TIMED], pairs[:TIMED]
    embedding = rate(lambda: models.embedder.embed(texts, budget))
    reranking = rate(lambda: models.reranker.score_pairs(pairs, budget))
    print("| Work | Plain fp32 loop | Ours a second | Plain a second | Ratio | Recall@5, ours and plain |")
    print("|---|---|---|---|---|---|")
    for work, loop, own, other, (recall, plain_recall) in (
        ("Embedding", "batches of 32", embedding, rate(lambda: embedder.embed(texts, 32)), embedded),
        ("Embedding", "one at a time", embedding, rate(lambda: embedder.embed(texts, 1)), embedded),
        ("Reranking", "one at a time", reranking, rate(lambda: reranker.score(pairs)), reranked),
    ):
        print(f"| {work} | {loop} | {own:.0f} | {other:.0f} | {own / other:.1f} | {recall:.1f}, {plain_recall:.1f} |")


if __name__ == "__main__":
    main()
