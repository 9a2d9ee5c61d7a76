"""Common ratios, for statements that do not print them. An answer states the definition that it used."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from citewell.compute.linking.finding import IDLE, Found, Place, find
from citewell.compute.linking.lines import label_words, years_in
from citewell.compute.linking.readings import Reading
from citewell.compute.programs import Arithmetic, Operation

LINES = {
    "revenue": ("total revenue", "total net revenue", "net revenue", "revenue"),
    "gross profit": ("gross profit", "gross margin"),
    "cost of sales": ("total cost of sales", "cost of sales", "cost of goods sold"),
    "operating income": ("operating income", "income from operations", "earnings from operations"),
    "net income": ("net income",),
    "current assets": ("total current assets", "current assets"),
    "current liabilities": ("total current liabilities", "current liabilities"),
    "total assets": ("total assets",),
    "total liabilities": ("total liabilities",),
    "total debt": ("total debt", "total borrowings"),
    "equity": ("total equity", "total shareholders equity", "total stockholders equity"),
    "inventory": ("total inventories", "inventories", "merchandise inventories"),
    "income tax": ("provision for income taxes", "income tax expense"),
    "income before tax": ("income before income taxes", "income before tax"),
}
"""The labels that each line goes by."""


class Ratio(NamedTuple):
    op: Operation
    first: str
    second: str


RATIOS = {
    r"gross (?:profit )?margin": Ratio("percent", "gross profit", "revenue"),
    r"operating (?:profit |income )?margin": Ratio("percent", "operating income", "revenue"),
    r"(?:net (?:profit |income )?|(?<!gross )(?<!operating )profit )margin": Ratio("percent", "net income", "revenue"),
    r"current ratio|working capital ratio": Ratio("divide", "current assets", "current liabilities"),
    r"(?:net )?working capital(?! ratio)": Ratio("subtract", "current assets", "current liabilities"),
    r"debt[- ]to[- ]equity(?: ratio)?": Ratio("divide", "total debt", "equity"),
    r"return on assets|roa": Ratio("percent", "net income", "total assets"),
    r"return on equity|roe": Ratio("percent", "net income", "equity"),
    r"asset turnover(?: ratio)?": Ratio("divide", "revenue", "total assets"),
    r"inventory turnover(?: ratio)?": Ratio("divide", "cost of sales", "inventory"),
    r"effective tax rate": Ratio("percent", "income tax", "income before tax"),
}


def defined_ratio(question: str, places: list[Place]) -> Iterator[Reading]:
    """It scores just below a line that has the ratio's own name."""
    years = years_in(question)
    for pattern, ratio in RATIOS.items() if len(years) < 2 else ():
        if named := re.search(rf"\b(?:{pattern})\b", question, re.IGNORECASE):
            rest = set(label_words(question.replace(named[0], " "))) - IDLE - {"percent", "ratio"}
            own = [place for place in places if rest <= place.title]
            for first in _lines(ratio.first, own, years[0] if years else None):
                for second in _lines(ratio.second, own, first.figure.year):
                    program = Arithmetic(op=ratio.op, of=(first.figure.program, second.figure.program))
                    sign = "−" if ratio.op == "subtract" else "÷"
                    label = (
                        f"{named[0]} is {ratio.first} {sign} {ratio.second}: {first.figure.name}; {second.figure.name}"
                    )
                    yield Reading(program, len(named[0].split()) - 0.2 + 0.3 * len(rest), label=label)


def _lines(line: str, places: list[Place], year: str | None) -> list[Found]:
    """The figures with exactly such a label."""
    for label in LINES[line]:
        words = label_words(label)
        found = [one for place in places if (one := find(place, words, year))]
        exact = [
            one
            for one in found
            if one.figure.row.core == set(words)
            and not one.figure.is_percent
            and not one.figure.column.core - {"total"}
        ]
        if exact:
            return exact[:4]
    return []
