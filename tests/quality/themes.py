"""Collections whose themes are known, and the measure of a brief's themes against them.

`themes` is public. The incident reports are invented: a model wrote and labelled them before the method was written.
Their service, template, impact and follow-up are dealt at random, so only one sentence in each tells its cause. The
method was chosen on the `tuning` half of each set. The other half has other causes, services and templates.
"""

import json
import random
from collections import Counter
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tests.shared_data import shared

HALVES = ("tuning", "unseen")
_PUBLIC = {
    "support messages": {"tuning": (8, 9), "unseen": (10, 11)},
    # Both sides of a debate go to the same half.
    "arguments": {"tuning": (0, 1, 4, 5), "unseen": (2, 3, 6, 7)},
}
SETS = (*_PUBLIC, "incident reports")
_CAUSES_IN_A_GROUP = {"tuning": (3, 4, 5, 6, 7, 8), "unseen": (3, 5, 6, 8, 10, 12)}


class Group(NamedTuple):
    question: str
    files: dict[str, str]
    labels: dict[str, str]
    """By path, of the files that have just one."""


def groups(name, half):
    if name not in _PUBLIC:
        return [incidents(half, count, seed) for seed, count in enumerate(_CAUSES_IN_A_GROUP[half])]
    rows = (shared("themes") / "groups.jsonl").read_text().splitlines()
    found = []
    for row in (json.loads(rows[number]) for number in _PUBLIC[name][half]):
        texts = {f"{n:03}.txt": text for n, text in enumerate(row["texts"])}
        labels = {path: text["themes"][0] for path, text in texts.items() if len(text["themes"]) == 1}
        found.append(Group(row["query"], {path: text["text"] for path, text in texts.items()}, labels))
    return found


def b_cubed(themes, labels):
    """F1 from 0 to 100. `themes` are lists of paths. A file counts in its first, and one in none stands alone."""
    first = {path: number for number, paths in reversed(list(enumerate(themes))) for path in paths}
    pairs = [(first.get(path, path), label) for path, label in labels.items()]
    both, found, true = Counter(pairs), Counter(theme for theme, _ in pairs), Counter(labels.values())
    precision = sum(both[pair] / found[pair[0]] for pair in pairs) / len(pairs)
    recall = sum(both[pair] / true[pair[1]] for pair in pairs) / len(pairs)
    return 200 * precision * recall / (precision + recall)


def incidents(half, count, seed):
    """No wording of a cause is used twice."""
    parts, dice = _parts(half), random.Random(seed)
    chosen = dice.sample(sorted(name for name in parts if name.startswith("cause ")), count)
    told = [(name, wording) for name in chosen for wording in dice.sample(parts[name], dice.randint(3, 8))]
    dice.shuffle(told)
    files = {f"{n:03}.md": report(half, wording, n, dice) for n, (_, wording) in enumerate(told)}
    return Group(parts["questions"][seed % 2], files, {path: name for path, (name, _) in zip(files, told, strict=True)})


def causes(half):
    return [wording for name, own in _parts(half).items() if name.startswith("cause ") for wording in own]


def report(half, cause, number, dice):
    parts = _parts(half)
    it, impact = dice.choice(parts["services"]).split(" | ")
    said = {"cause": cause, "impact": impact, "noticed": dice.choice(parts["noticed"])}
    said["after"] = dice.choice(parts["afterwards"])
    slots = {"it": it, "It": it[0].upper() + it[1:], "n": dice.randint(12, 95), "id": 1000 + number}
    slots["date"] = date(2025, 1, 1) + timedelta(dice.randrange(365))
    template = dice.choice(parts["templates"]).replace("\\n", "\n")
    return template.format(**slots, **{name: text.format(**slots) for name, text in said.items()})


@cache
def _parts(half):
    sections = (Path(__file__).parent / "sets" / f"causes-{half}.txt").read_text().split("\n== ")[1:]
    return {name: [line for line in lines if line] for name, *lines in map(str.splitlines, sections)}
