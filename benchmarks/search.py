"""Hybrid search at 100,000 passages, beside its bare parts and LanceDB: `python -m benchmarks.search`.

LanceDB is no dependency of Citewell. Its rows appear when it can be imported.

Embedding this many passages would take twenty minutes. So each joins two pieces of HotpotQA, and its vector is the
sum of two real vectors and some noise. Every time includes embedding the query. Recall@10 is of the vector half of
a search against an exact fp32 scan, since the engines fuse the halves differently.
"""

import multiprocessing
import os
import re
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import tantivy

from benchmarks.harness import Memory, medians, ms, row
from citewell.models.catalog import Models
from citewell.search.ranking import search, top_rows
from citewell.search.snapshot import IndexedFile
from citewell.search.vectors import quantize
from citewell.settings import Settings
from citewell.text.document import Passage
from citewell.work.budget import Budget
from tests.quality import public_sets
from tests.search.indexing import Index, attributes

PASSAGES = 100_000
PER_FILE = 10
PIECES = 1_000
QUERIES, ROUNDS = 40, 7
TEAMS = 10
FILTER = {"field": "metadata.team", "op": "eq", "value": 3}


def made_up(models):
    corpus = list(public_sets.corpus("hotpotqa", titles=False).values())
    random = np.random.default_rng(0)
    embedded = models.embedder.embed([text[:200] for text in corpus[:PIECES]], Budget())
    first, second = random.integers(PIECES, size=PASSAGES), random.integers(len(corpus), size=PASSAGES)
    texts = [f"{corpus[one][:200]} {corpus[other][:600]}" for one, other in zip(first, second, strict=True)]
    vectors = embedded[first] + embedded[second % PIECES] + random.standard_normal((PASSAGES, 384), np.float32) / 50
    return texts, vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def team_of(number):
    return number // PER_FILE % TEAMS


def segment(index, texts, vectors):
    def file(start):
        own = texts[start : start + PER_FILE]
        passages = [Passage(start=0, end=len(text)) for text in own]
        described = attributes(f"/{start}.md", metadata={"team": team_of(start)})
        return IndexedFile(
            described, "", passages, own, quantize(vectors[start : start + PER_FILE]).tobytes(), [[]] * PER_FILE
        )

    return index.write(map(file, range(0, len(texts), PER_FILE)))


def citewell(index, ref):
    def hybrid(query, filtered):
        return search(index.view(ref, filter=FILTER if filtered else None), query, 10, rerank=False, budget=Budget())

    def nearest(vector, filtered):
        return top_rows(index.view(ref, filter=FILTER if filtered else None).similarities(vector), 10)

    return hybrid, nearest


def bare(texts, vectors, embed):
    schema = tantivy.SchemaBuilder().add_text_field("text", tokenizer_name="en_stem")
    index = tantivy.Index(schema.add_integer_field("team", indexed=True).build())
    with index.writer() as writer:
        for number, text in enumerate(texts):
            writer.add_document(tantivy.Document(text=text, team=team_of(number)))
    index.reload()
    searcher, hidden = index.searcher(), team_of(np.arange(len(texts))) != FILTER["value"]

    def nearest(vector, filtered):
        cosines = vectors @ vector
        return np.argpartition(-np.where(hidden, -1, cosines) if filtered else -cosines, 10)[:10]

    def search(query, filtered):
        keywords = f"+({query.lower()}) +team:{FILTER['value']}" if filtered else query.lower()
        return searcher.search(index.parse_query(keywords, ["text"]), 10, count=False), nearest(embed(query), filtered)

    return search, nearest


def lance(folder, texts, vectors, embed):
    import lancedb
    import pyarrow
    from lancedb.index import FTS, Bitmap, IvfSq

    rows = np.arange(len(texts))
    column = pyarrow.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    data = pyarrow.table({"row": rows, "team": team_of(rows), "text": texts, "vector": column})
    table = lancedb.connect(folder).create_table("passages", data)
    table.create_index("text", config=FTS())
    table.create_index("team", config=Bitmap())

    def run(builder, filtered):
        builder = builder.where(f"team = {FILTER['value']}", prefilter=True) if filtered else builder
        return builder.limit(10).to_arrow()

    def search(query, filtered):
        return run(table.search(query_type="hybrid").vector(embed(query)).text(query), filtered)

    def nearest(vector, filtered):
        return run(table.search(vector), filtered)["row"].to_pylist()

    yield "LanceDB, flat", (search, nearest)
    table.create_index("vector", config=IvfSq())
    yield "LanceDB, IVF_SQ index", (search, nearest)


def resident_mb(folder, ref, queries):
    """The peak of a fresh process that loads both models and the index, and serves queries. Linux only."""
    index = Index(folder, Models(Settings()))
    for number, query in enumerate(queries):
        search(index.view(ref), query, 10, rerank=number < 3, budget=Budget())
    return Memory(os.getpid()).peak()


def main():
    models = Models(Settings())
    queries = [" ".join(re.findall(r"\w+", q.text)) for q in public_sets.questions("hotpotqa")[:QUERIES]]
    texts, vectors = made_up(models)

    def embed(query):
        return models.embedder.embed([query], Budget())[0]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        index = Index(folder, models)
        ref = segment(index, texts, vectors)
        tenth = citewell(index, segment(index, texts[: PASSAGES // 10], vectors))[0]
        ours, exact = citewell(index, ref), bare(texts, vectors, embed)

        def engines():
            yield "Citewell", ours
            yield "Bare tantivy and numpy", exact
            if find_spec("lancedb"):
                yield from lance(folder / "lance", texts, vectors, embed)

        print("| Engine | Filter | Median | Times Citewell's | Recall@10 |\n|---|---|---|---|---|")
        asked = list(map(embed, queries))
        for engine, (hybrid, nearest) in engines():
            for filtered in (False, True):
                # They take turns by the round. By the query, one's busy threads could slow the other's next.
                rounds = [
                    [medians(partial(each, filtered=filtered), over=queries)[0] for each in (ours[0], hybrid)]
                    for _ in range(ROUNDS)
                ]
                own, taken = np.median(rounds, axis=0)
                recall = np.mean([len({*nearest(v, filtered)} & {*exact[1](v, filtered)}) * 10 for v in asked])
                row(engine, "a tenth" if filtered else "none", ms(taken), f"{taken / own:.2f}", f"{recall:.0f}")
        whole, part = medians(*(partial(each, filtered=False) for each in (ours[0], tenth)), over=queries)
        print(f"\nSearching {PASSAGES:,} passages takes {whole / part:.1f} times as long as searching a tenth of them.")
        with multiprocessing.get_context("spawn").Pool(1) as fresh:
            peak = fresh.apply(resident_mb, (folder, ref, queries))
        print(f"A process that serves them peaks at {peak:.0f} MB resident.")


if __name__ == "__main__":
    main()
