"""Themes: the files that make each point, and a title in their own words."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median

import numpy as np

from citewell.research.answers.outline import Line, Part
from citewell.research.modes.brief.grouping import MOST_GROUPS, groups_of
from citewell.research.modes.brief.phrases import phrases_in
from citewell.research.modes.brief.points import Points, embedded, sought_points, unit, whole_points
from citewell.research.modes.brief.sentences import lead_of, sentences_of
from citewell.research.plans.plan import Brief
from citewell.search.view import View
from citewell.text.evidence import Evidence
from citewell.text.excerpts import excerpts
from citewell.text.words import key_terms, terms
from citewell.work.budget import Budget

FEWEST_FOR_THEMES = 6
_NARROWED, _SENTENCES_WEIGHED = 6, 8
_LONG_FROM = 6
_TITLING_FILES, _TITLING_CHARS = 40, 600
_TITLES_WEIGHED, _TITLES_KEPT = 80, 8
_SHARE_WORTH, _ELSEWHERE_COST, _ONE_WORD_COST = 0.4, 0.5, 0.2
# A phrase that one file alone has names its case, and seldom the theme.
_ONE_FILE_COST = 0.1


def find_themes(files: Sequence[range], brief: Brief, matter: str, view: View, budget: Budget) -> list[Part]:
    if brief.by and not brief.seeks and (parts := _by_field(files, brief.by, view, budget)):
        return parts
    points = sought_points(files, brief.seeks, view, budget) if brief.seeks else None
    unsaid = [Line(quote=quote) for quote in points.unsaid] if points else []
    points = points or whole_points(files, brief.by or matter, view, budget)
    are_long = median(map(len, files)) >= _LONG_FROM
    groups = groups_of(points.vectors, budget, are_long=are_long) if points.quotes[1:] else []
    parts = [_theme(members.tolist(), points, view, budget) for members in groups]
    placed = {number for members in groups for number in members.tolist()}
    rest = [Line(quote=lead_of(quote)) for number, quote in enumerate(points.quotes) if number not in placed]
    return [*parts, Part(kind="unthemed", lines=rest), Part(kind="unsaid", lines=unsaid)]


def _by_field(files: Sequence[range], name: str, view: View, budget: Budget) -> list[Part]:
    """Exactly, when most files have metadata or a field of that name."""
    lines, wanted = defaultdict[str, list[Line]](list), key_terms(name)
    titles: dict[str, str] = {}
    for rows in files:
        budget.check()
        file, opening = view.attributes_at(rows.start), view.evidence(rows.start)
        fields = {**file.properties, **file.metadata}
        value = next((" ".join(str(own).split()) for key, own in fields.items() if key_terms(key) == wanted), "")
        stating = (part for part in excerpts(opening) if value in part.text)
        titles.setdefault(value.casefold(), value)
        lines[value.casefold()].append(Line(quote=next(stating, excerpts(opening)[0])))
    rest = lines.pop("", [])
    if 2 * len(rest) > len(files):
        return []
    ranked = sorted(lines, key=lambda value: -len(lines[value]))
    most = 2 * MOST_GROUPS
    themes = [
        Part(kind="theme", lines=lines[value], titles={titles[value]: [line.quote.origin for line in lines[value]]})
        for value in ranked[:most]
    ]
    return [*themes, Part(kind="unthemed", lines=[*rest, *(line for value in ranked[most:] for line in lines[value])])]


def _theme(members: list[int], points: Points, view: View, budget: Budget) -> Part:
    centre = unit(points.vectors[members].mean(axis=0))

    def closest(quote: Evidence) -> Evidence:
        sentences = [one for one in sentences_of([quote]) if one.is_prose][:_SENTENCES_WEIGHED]
        if len(sentences) < 2 or len(quote.text) < _TITLING_CHARS // 2:
            return lead_of(quote)
        return sentences[int(np.argmax(embedded([one.words for one in sentences], view, budget) @ centre))].quote

    quotes = [points.quotes[number] for number in members]
    quotes = [*map(closest, quotes[:_NARROWED]), *(lead_of(quote) for quote in quotes[_NARROWED:])]
    lines = [Line(quote=quote) for quote in quotes]
    return Part(kind="theme", lines=lines, titles=_titles(members, points, view, budget))


def _titles(members: list[int], points: Points, view: View, budget: Budget) -> dict[str, list[str]]:
    """The phrases that are closest to the theme and not to the rest, and whose words many of its files have."""
    holders, spellings = defaultdict[str, list[str]](list), dict[str, str]()
    texts = {points.quotes[n].origin: points.words[n][:_TITLING_CHARS] for n in members[:_TITLING_FILES]}
    for file_id, text in texts.items():
        for phrase in dict.fromkeys(spellings.setdefault(" ".join(terms(one)), one) for one in phrases_in(text)):
            holders[phrase].append(file_id)
    having = [set(key_terms(text)) for text in texts.values()]

    inside = set(members)
    others = [words for number, words in enumerate(points.words) if number not in inside]
    elsewhere = [set(key_terms(words[:_TITLING_CHARS])) for words in others[:: len(others) // _TITLING_FILES + 1]]

    def share(phrase: str, having: list[set[str]]) -> float:
        wanted = key_terms(phrase)
        return min((sum(term in own for own in having) for term in wanted), default=0) / max(len(having), 1)

    shares = {
        phrase: (share(phrase, having) + len(files) / len(texts)) / 2 - share(phrase, elsewhere)
        for phrase, files in holders.items()
    }
    phrases = sorted(shares, key=lambda phrase: -shares[phrase])[:_TITLES_WEIGHED]
    if not phrases:
        return {}
    towards = unit(points.vectors[members].mean(axis=0)) - _ELSEWHERE_COST * unit(points.vectors.mean(axis=0))
    closeness = dict(zip(phrases, (embedded(phrases, view, budget) @ towards).tolist(), strict=True))
    costs = {one: _ONE_WORD_COST * (" " not in one) + _ONE_FILE_COST * (len(holders[one]) == 1) for one in phrases}
    phrases.sort(key=lambda one: costs[one] - closeness[one] - _SHARE_WORTH * shares[one])
    return {phrase[0].upper() + phrase[1:]: holders[phrase] for phrase in phrases[:_TITLES_KEPT]}
