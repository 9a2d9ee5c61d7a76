"""Where a question names a table's columns, and the values in them."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice

from citewell.compute.frames import Column, Frame
from citewell.compute.linking.words import GRAMMAR, LIGHT, OPERATORS, OUTCOMES, Words, alike, meaning, stems
from citewell.text.folding import plain

_MAX_CANDIDATES = 20_000
_MAX_CELL_CHARS = 200
_MAX_MEMBER_WORDS = 3
_MAX_NAME_WORDS = 8
_ASIDE = re.compile(r"\(.*?\)|\[.*?\]")
_SEARCHING = frozenset(stems("mention contain"))
_TIME_UNITS = frozenset(stems("minute hour day week month"))
_RANKING = r"est$|^(?:long|short|tall|old|young|heavi|light|cheap)er$"


@dataclass
class Mention:
    places: list[int]
    """Of its words in the question."""
    columns: list[int]
    """Several, when the words fit them equally."""
    texts: dict[int, list[str]] = field(default_factory=dict)
    """For a value: by column, the cells that it stands for."""
    is_exact: bool = True
    """Not by a word of like meaning, or by part of a cell."""

    @property
    def column(self) -> int:
        return self.columns[0]


@lru_cache(maxsize=4096)
def name_stems(name: str) -> tuple[frozenset[str], frozenset[str]]:
    """All the words of a column's name, and those outside brackets."""
    whole = frozenset(stems(name)) - GRAMMAR
    return whole, frozenset(stems(_ASIDE.sub("", name))) - GRAMMAR or whole


def whole_values(words: Words, frame: Frame, row_words: frozenset[str]) -> list[Mention]:
    """Runs of words that are all of some cell, the longest first."""
    asked = [word.stem for word in words.all]
    names = [name_stems(column.name)[0] for column in frame.columns]
    found: dict[tuple[int, int], dict[int, list[str]]] = {}
    for number, column in enumerate(frame.columns):
        for text in _candidates(words, column, whole=True):
            for form in _forms(text) if not _is_of_totals(frame, column, text) else ():
                for start in (at for at in range(len(asked)) if tuple(asked[at : at + len(form)]) == form):
                    run = range(start, start + len(form))
                    if _is_value(words, run, text, names, row_words):
                        found.setdefault((start, run.stop), {}).setdefault(number, []).append(text)
    mentions = []
    for (start, end), texts in sorted(found.items(), key=lambda item: item[0][0] - item[0][1]):
        if words.taken.isdisjoint(range(start, end)):
            words.taken.update(range(start, end))
            # "C" and "C++" have the same words.
            typed = words.text[words[start].start :].lower()
            for number, own in texts.items():
                exact = [text for text in own if typed.startswith(text.lower()) and not text[-1].isalnum()]
                texts[number] = exact or [text for text in own if text[-1] not in "+#-"] or own
            mentions.append(Mention(list(range(start, end)), list(texts), texts))
    return mentions


def _is_of_totals(frame: Frame, column: Column, text: str) -> bool:
    """Such as "All courses". It picks out no rows."""
    count = sum(column.cells[row] == text for row in frame.totals)
    return count > 0 and count == column.cells.count(text)


def partial_values(words: Words, frame: Frame, ignored: frozenset[str]) -> list[Mention]:
    """Runs of the words that are left, which some cells have among others: a surname, or "brass" of "Brass bolt"."""
    mentions: list[Mention] = []
    for place in words.free():
        word = words[place]
        if (
            word.is_filler
            or word.stem in ignored
            or word.stem in LIGHT - OUTCOMES
            or (len(word.text) < 3 and not word.text.isdigit())
        ):
            continue
        texts = {
            number: own
            for number, column in enumerate(frame.columns)
            if (own := [text for text in _having(column, word.text, word.stem) if word.stem in stems(text)])
            and _may_be_part(words, place, frame, column, own)
        }
        last = mentions[-1] if mentions and place - mentions[-1].places[-1] <= 2 else None
        shared = {at: both for at in texts if last and (both := sorted(set(last.texts.get(at, ())) & set(texts[at])))}
        if last and shared:
            mentions[-1] = Mention([*last.places, place], list(shared), shared, is_exact=False)
        elif texts:
            mentions.append(Mention([place], list(texts), texts, is_exact=False))
        words.taken.update([place] if texts else [])
    return mentions


def _may_be_part(words: Words, place: int, frame: Frame, column: Column, texts: list[str]) -> bool:
    """A word of a sentence is no value. Nor is "buildings", where that is what all the rows are."""
    is_head = words[place].text.endswith("s") and any(
        words[place - back].text in ("many", "which", "most", "of") for back in (1, 2)
    )
    is_each_own = len(column.texts) >= 0.9 * frame.size and not columns_meaning(
        frame, meaning("quantity") | meaning("price"), "number"
    )
    is_searched = words[place - 1].stem in _SEARCHING
    return is_searched or (
        all(len(text.split()) <= _MAX_NAME_WORDS for text in texts[:50]) and not (is_head and is_each_own)
    )


def named_columns(words: Words, frame: Frame) -> list[Mention]:
    """The column that has most of a run of words takes it. A word of arithmetic counts only beside another."""
    mentions: list[Mention] = []
    names = [name_stems(column.name) for column in frame.columns]
    while True:
        ranked: dict[tuple[int, float, int], dict[tuple[int, ...], list[int]]] = {}
        for number, (whole, core) in enumerate(names):
            for run in _runs(words, whole):
                said = {words[place].stem for place in run}
                is_vague = all(words[place].is_filler or words[place].stem in OPERATORS for place in run)
                is_vague |= all(words[place].text.isdigit() for place in run) and not re.search(
                    r"\b\d{4}\b", words.written(run)
                )
                if not is_vague or (said >= core and not said & OPERATORS):
                    rank = len(said), len(said & core) / len(core), -run[0]
                    ranked.setdefault(rank, {}).setdefault(tuple(run), []).append(number)
        if not ranked:
            return sorted(mentions, key=lambda mention: mention.places)
        places, columns = next(iter(ranked[max(ranked)].items()))
        if len(columns) > 1:
            # Where the words are only what several names share, a longer name is as likely.
            columns = sorted(at for runs in ranked.values() for at in runs.get(places, ()))
        words.taken.update(places)
        # Order and Ordered have one stem.
        spelled = [
            at
            for at in columns
            if words[places[0]].text.rstrip("s") in (one.rstrip("s") for one in plain(frame.columns[at].name).split())
        ]
        mentions.append(Mention(list(places), spelled or columns))


def alike_columns(words: Words, frame: Frame, ignored: frozenset[str]) -> list[Mention]:
    """Such as "earns" for Salary."""
    mentions: list[Mention] = []
    for place in words.free():
        word = words[place]
        if (
            word.stem not in ignored
            and not re.search(_RANKING, word.text)
            and (not word.is_filler or word.text in ("value", "time"))
        ):
            columns = (
                columns_meaning(frame, alike(word.stem)) or _shortened(frame, word.text) or _doers(frame, word.stem)
            )
            if word.stem in _TIME_UNITS:
                # Hours are no days.
                columns = [at for at in columns if not name_stems(frame.columns[at].name)[0] & _TIME_UNITS]
            mentions += [Mention([place], columns, is_exact=False)] if columns else []
            words.taken.update([place] if columns else [])
    return mentions


def _doers(frame: Frame, verb: str) -> list[int]:
    """As Funder is of "who funds"."""
    forms = {verb + ending for ending in ("r", "er", "or", "ee")} if len(verb) > 2 else set()
    return [at for at, column in enumerate(frame.columns) if column.name.lower().removesuffix("s") in forms]


def _shortened(frame: Frame, word: str) -> list[int]:
    """As "Pos." is of position."""
    names = (column.name.lower().rstrip(".") for column in frame.columns)
    return [
        at
        for at, name in enumerate(names)
        if 3 <= len(name) <= len(word) - 3
        and word.startswith(name)
        and (len(name) == 3 or frame.columns[at].name.endswith("."))
    ]


def columns_meaning(frame: Frame, wanted: frozenset[str], kind: str | None = None) -> list[int]:
    """Those whose names have the largest share of such words."""
    shares = {}
    for number, column in enumerate(frame.columns):
        whole, core = name_stems(column.name)
        # "Unit price" is a price, and no count of units.
        said = (whole - {"unit"} if len(core) > 1 else whole) & wanted
        if said and kind in (None, column.kind):
            shares[number] = len(said & core) / len(core)
    return [number for number, share in shares.items() if share == max(shares.values())]


@lru_cache(maxsize=20_000)
def _forms(text: str) -> frozenset[tuple[str, ...]]:
    """A cell goes by all its words, by those outside brackets, or by one member of the list that it holds."""
    members = re.split(r"[,;] | / ", text)
    members = (
        members if all(len(member.split()) <= _MAX_MEMBER_WORDS and not member.isdigit() for member in members) else []
    )
    return frozenset(tuple(stems(form)) for form in (text, _ASIDE.sub("", text), *members)) - {()}


def _runs(words: Words, name: frozenset[str]) -> list[list[int]]:
    """A name's words may have small ones between them."""
    runs: list[list[int]] = []
    for place in words.free():
        if words[place].stem in name:
            between = range(runs[-1][-1] + 1, place) if runs else ()
            is_joined = (
                runs
                and len(between) < 4
                and all(words[at].is_filler and words[at].text not in ("and", "or") for at in between)
            )
            is_new = not is_joined or words[place].stem in {words[at].stem for at in runs[-1]}
            runs += [[]] * is_new
            runs[-1] = [*runs[-1], place]
    return runs


def _is_value(words: Words, run: range, text: str, names: list[frozenset[str]], row_words: frozenset[str]) -> bool:
    said, typed = {words[place].stem for place in run}, words.written(run)
    if all(words[place].is_filler for place in run) or len(typed) == 1 or typed.lower() in ("no", "not", "yes"):
        # "IT" is a department, and "it" is not.
        return typed == text and run.start > 0 and (text.isupper() or text.istitle())
    if said <= OPERATORS or any(said <= name for name in names) or said <= row_words:
        is_name = any(said == name for name in names)
        return (
            typed.lower() == text.lower() and not said <= OPERATORS and (not is_name or typed == text != text.lower())
        )
    return True


def _candidates(words: Words, column: Column, *, whole: bool) -> set[str]:
    if column.kind != "text":
        return set()
    if len(column.texts) < 50:
        return {text for text in column.texts if text and len(text) < _MAX_CELL_CHARS}
    # Among many cells, the rarest word finds the few that could be meant.
    pairs = [(word.text, word.stem) for word in words.all if not word.is_filler or len(word.text) < 3]
    return {text for pair in pairs for text in _having(column, *pair, limit=_MAX_CANDIDATES // 10, whole=whole)}


def _having(column: Column, text: str, stem: str, limit: int = _MAX_CANDIDATES, *, whole: bool = False) -> list[str]:
    """The cells with a word that starts as this one does. Nothing, if more than `limit` have and `whole` is set."""
    start = text if text.isdigit() else stem[:-1] if len(stem) > 3 else stem[:2] if text != stem else text
    if column.kind != "text" or start not in column.folded:
        return []
    ending = r"(?![^\W_])" if start == text and (text.isdigit() or len(text) < 3) else ""
    hits = re.finditer(rf"{re.escape(start)}(?<![^\W_]{re.escape(start)}){ending}", column.folded)
    places = [hit.start() for hit in islice(hits, limit + 1 if whole else None)]
    if len(places) > limit and whole:
        return []
    lines = dict.fromkeys(column.line_ends.searchsorted(places).tolist())
    return [column.texts[line] for line in lines if not whole or len(column.texts[line]) < _MAX_CELL_CHARS]
