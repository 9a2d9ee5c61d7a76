"""What each round of a spread run searches for: first what the plan asks, then what the best passages lead to."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from citewell.research.plans.plan import Plan
from citewell.search.links import Links
from citewell.search.narrowing import Search
from citewell.search.standing.editions import Edition
from citewell.search.view import View
from citewell.text.words import key_terms, terms

_FOR_A_QUESTION, _FOR_A_SIDE, _FOR_A_NAME = 40, 8, 4
_MAX_NAMES = 12
_AMENDING = "amendment replaces supersedes"


class Lead(NamedTuple):
    row: int
    asked: str
    """The text of the search that found it."""


def from_the_plan(plan: Plan) -> Iterator[Search]:
    question, earlier = plan.question, plan.earlier
    yield Search(text=question, files=_FOR_A_QUESTION, wording=plan.wording, is_followed=True)
    for among in (*plan.scope.specifics, *(earlier.specifics if earlier else ()), "tables", "foreign"):
        yield Search.model_validate({"text": question, "files": _FOR_A_SIDE, "among": among})
    if earlier and earlier.subject:
        for before in dict.fromkeys([earlier.subject, *earlier.questions[-1:], " ".join(earlier.questions)]):
            yield Search(text=f"{before} {question}", files=_FOR_A_QUESTION // 2, is_followed=True)
    if earlier and earlier.first:
        yield from from_the_plan(earlier.first)


def for_queries(queries: Iterable[str]) -> Iterator[Search]:
    return (Search(text=query, files=_FOR_A_SIDE, is_followed=True) for query in queries)


def for_rules(row: int, view: View) -> Iterator[Search]:
    """For what `Standings` will look for: other statements of the passage's rules, editions and amendments."""
    edition = Edition(view, view.file_rows_at(row))
    if not edition.is_history:
        text = view.evidence(row).in_context
        names = [" ".join(name.split()[-2:]) for name in sorted(edition.names)]
        yield from (Search(text=text, files=_FOR_A_SIDE, name=name) for name in dict.fromkeys(["", *names]))
        yield from (Search(text=f"{_AMENDING} {edition.title}", files=_FOR_A_SIDE, name=name) for name in names)


def for_links(leads: Sequence[Lead], view: View) -> Iterator[Search]:
    """For what `Chains` will look for: the passage's names, with the part of the question that it leaves open."""
    links = Links(view)
    for row, asked in leads:
        node = links.node(row)
        missing = " ".join(word for word in asked.split() if not set(own := key_terms(word)) <= node.terms or not own)
        missing = missing if key_terms(missing) else asked
        names = [name for name in node.names if not name.terms <= set(terms(asked))]
        names = sorted(names, key=lambda name: -links.weight(name.terms))[:_MAX_NAMES]
        yield Search(text=missing, files=_FOR_A_SIDE)
        for name in dict.fromkeys(one.written for one in (*names, *node.subjects[:2])):
            yield Search(text=missing, files=_FOR_A_NAME, name=name, is_followed=True)
