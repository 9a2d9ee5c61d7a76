"""Figures that are listed side by side with their years: "$5 and $7 in 2018 and 2019, respectively"."""

import re
from collections.abc import Collection, Sequence

from citewell.text.dates import YEAR
from citewell.text.figures import figures_in
from citewell.text.sentences import Span

_BETWEEN_FIGURES = re.compile(r"[\s)]*(?:,|,? ?and)\s+(?:approximately |about )?[$(]*")
_BETWEEN_YEARS = re.compile(r"\s*(?:,|,? ?and)\s+(?:fiscal (?:year )?|FY ?|(?:\d\d? )?[A-Z][a-z]+ (?:\d\d?, )?)?")


def figure_for(sentence: str, span: Span, wanted: Collection[str]) -> Span:
    """For a span in such a list: the figure of the year that is wanted, or of the latest if none is. Else the span."""
    years = [found.span() for found in YEAR.finditer(sentence)]
    if len(years) < 2 or len(wanted) > 1:
        return span
    figures = [(one.start, one.end) for one in figures_in(sentence) if (one.start, one.end) not in years]
    for listed in _lists(sentence, figures, _BETWEEN_FIGURES):
        for dates in _lists(sentence, years, _BETWEEN_YEARS):
            by_year = {sentence[slice(*date)]: figure for date, figure in zip(dates, listed, strict=False)}
            if len(by_year) == len(dates) == len(listed) and listed[0][0] < span[1] and span[0] < listed[-1][1]:
                return by_year.get(max(wanted or by_year), span)
    return span


def _lists(text: str, spans: Sequence[Span], between: re.Pattern[str]) -> list[list[Span]]:
    lists: list[list[Span]] = []
    for span in spans:
        if lists and between.fullmatch(text, lists[-1][-1][1], span[0]):
            lists[-1].append(span)
        else:
            lists.append([span])
    return [one for one in lists if len(one) > 1]
