"""Tells what kind of question a sentence is, from the labelled examples in `examples.txt`.

It goes by the sentence's frame, with the words of its subject blanked, and ridge regression over pairs of words. The
embedder is no use here, since it goes by the subject. To correct a mistake, add an example.
"""

import re
from collections.abc import Collection
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple, cast, get_args

import numpy as np
from numpy.typing import NDArray

from citewell.research.plans import cues
from citewell.research.plans.tidying import tidied, words_of
from citewell.text.words import STOP_WORDS

Kind = Literal["fact", "chain", "compute", "several", "every", "yes_no", "explain", "about", "brief"]
"""`several` counts or lists things, which may be files, a table's rows or neither. `chain` needs several facts."""
KINDS: tuple[Kind, ...] = get_args(Kind)

_RIDGE = 0.1
# Following a chain costs four times as much, so a doubtful one is taken for a fact.
_CHAIN_MARGIN = 0.1
_MAX_WORDS = 60
# With an asking word, only these leave open what is wanted.
_OPEN_ENDED = frozenset({"about", "say", "cover", "contain", "know"})
_LINKS = frozenset({"of", "s", "that", "who", "whose", "which", "where"})


class _Model(NamedTuple):
    frame: frozenset[str]
    """The words that are not blanked."""
    telling: dict[Kind, set[str]]
    """For some kinds, the words of which such a question has at least one."""
    columns: dict[str, int]
    weights: NDArray[np.float32]


def kind_of(sentence: str) -> Kind:
    model = _fitted()
    features = _features(sentence, model.frame)
    known = [name for name in features if name in model.columns]
    scores = np.array([features[name] for name in known]) @ model.weights[[model.columns[name] for name in known]]
    scores[KINDS.index("chain")] -= _CHAIN_MARGIN
    return max(_possible(sentence, model), key=lambda kind: float(scores[KINDS.index(kind)]))


def read_examples(text: str) -> list[tuple[Kind, str]]:
    """Each line is a question of the kind in the heading above it."""
    sections = (section.splitlines() for section in text.split("\n## ")[1:])
    return [(cast(Kind, kind), line) for kind, *lines in sections for line in lines if line]


def _possible(sentence: str, model: _Model) -> Collection[Kind]:
    """Grammar settles whether yes or no could be the answer, and a question for a date or a name is for no essay."""
    clauses = [words_of(cues.without_opener(clause)) for clause in re.split(r"[,;:] ", sentence)]
    opening = next((words[0] for words in clauses if words and words[0] in cues.ASKING_WORDS | cues.HELPING_VERBS), "")
    if opening in cues.HELPING_VERBS and not any(words[:1] and words[0] in cues.ASKING_WORDS for words in clauses[1:]):
        others: dict[Kind, str] = {"chain": "or", "several": "any"}
        return ["yes_no", *(kind for kind, word in others.items() if word in words_of(sentence))]
    said = {word if word in model.frame else _blank(word) for word in words_of(sentence)}
    ruled_out = {"yes_no", *(kind for kind, words in model.telling.items() if said.isdisjoint(words))}
    if any(cue.search(sentence) for cue in cues.TYPES.values()) and "why" not in said:
        ruled_out |= {"explain", "about", "brief"}
    if (
        not said.isdisjoint(cues.ASKING_WORDS)
        and said.isdisjoint(_OPEN_ENDED)
        and "what is in " not in sentence.lower()
    ):
        ruled_out.add("about")
    return [kind for kind in KINDS if kind not in ruled_out]


def _features(sentence: str, frame: Collection[str]) -> dict[str, float]:
    written = words_of(cues.without_opener(sentence))[:_MAX_WORDS]
    words = [word if word in frame else _blank(word) for word in written]
    words = [word for before, word in pairwise(["", *words]) if not (word == before == "_")]
    at = next((at for at, word in enumerate(words) if word in cues.ASKING_WORDS | cues.REQUESTS), None)
    features = dict.fromkeys(words, 1.0) | dict.fromkeys(map(" ".join, pairwise([*words, "$"])), 0.7)
    features |= {f"opens {' '.join(words[:length])}": 1.0 for length in (1, 2, 3)}
    features |= {f"asks {' '.join(words[at : at + length]) if at is not None else ''}": 1.3 for length in (1, 2, 3)}
    features |= {f"links {n}": 0.7 for n in range(min(sum(word in _LINKS for word in written[1:]), 4))}
    features |= {f"seeks {name}": 1.0 for name, pattern in cues.SOUGHT.items() if pattern.search(sentence)}
    return features | {"measures": 1.5 * bool(cues.HOW_MUCH.search(sentence)), "any question": 1.0}


def _blank(word: str) -> str:
    """Its ending still shows what part it plays."""
    return "_" + next((end for end in ("est", "ed", "s") if word.endswith(end) and not word.endswith("ss")), "")


@cache
def _fitted() -> _Model:
    examples = read_examples(Path(__file__).with_name("examples.txt").read_text(encoding="utf-8"))
    marked = {
        kind: set(re.findall(r"\*(\w+)", " ".join(t for own, t in examples if own == kind).lower())) for kind in KINDS
    }
    frame = STOP_WORDS.union(cues.REQUESTS, cues.HELPING_VERBS, *marked.values())
    telling: dict[Kind, set[str]] = {
        "compute": marked["compute"] | {"_est"},
        "brief": marked["brief"] - {"most"},
        "every": {"every", "all", "each", "everything"},
    }
    rows = [_features(tidied(text.replace("*", "")).asks, frame) for _, text in examples]
    columns = {name: number for number, name in enumerate(dict.fromkeys(name for row in rows for name in row))}
    inputs = np.zeros((len(rows), len(columns)), np.float32)
    for own, row in zip(inputs, rows, strict=True):
        own[[columns[name] for name in row]] = list(row.values())
    inputs /= np.linalg.norm(inputs, axis=1, keepdims=True)
    labels = np.array([[kind == own for own in KINDS] for kind, _ in examples], np.float32)
    shares = np.linalg.solve(inputs @ inputs.T + _RIDGE * np.eye(len(rows)), labels)
    return _Model(frame, telling, columns, inputs.T @ shares.astype(np.float32))
