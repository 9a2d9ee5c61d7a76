"""Writes a computed answer: the value, its working, and the inputs."""

from citewell.research.answers.computed import Computed
from citewell.research.answers.findings import Draft, ShortAnswer
from citewell.research.answers.wording import place, quoted, source_name
from citewell.text.evidence import Evidence

_ROWS_SHOWN = 4
_GROUPS_SHOWN = 40


def write_computed(computed: Computed) -> Draft:
    first = computed.quotes[0]
    if computed.is_own_words:
        parts: list[str | Evidence] = [computed.shown, first, *_inputs(computed.quotes)]
        short = ShortAnswer(text=computed.shown, quote=first)
        return Draft(parts=parts, writer="extractive", short_answer=short, confidence=computed.confidence)
    parts = [computed.shown, first]
    if computed.listing:
        more = len(computed.listing) - _GROUPS_SHOWN
        parts += ["\n", *(f"\n- {line}" for line in computed.listing[:_GROUPS_SHOWN])]
        parts += [f"\n- and {more:,} more"] if more > 0 else []
    parts += [f"\n\nWorking: {computed.working}", f" ({computed.about})" if computed.about else "", "."]
    if computed.rows and (unknown := computed.rows.unknown):
        left_out = "1 row was" if unknown == 1 else f"{unknown:,} rows were"
        parts.append(f" {left_out} left out, for a cell that is empty or cannot be read.")
    if len(computed.quotes) <= _ROWS_SHOWN:
        parts += _inputs(computed.quotes)
    else:
        is_all = not computed.rows or computed.rows.used <= len(computed.quotes)
        parts += ["\n\nThe rows:" if is_all else "\n\nThe first rows (the export has every one):", *computed.quotes]
    return Draft(parts=parts, writer="extractive", confidence=computed.confidence)


def _inputs(quotes: list[Evidence]) -> list[str | Evidence]:
    parts: list[str | Evidence] = []
    for number, quote in enumerate(quotes):
        is_new = not number or quotes[number - 1].origin != quote.origin
        parts += [f"\n\nFrom {source_name(quote)}:\n{place(quote)}" if is_new else "\n", quoted(quote), quote]
    return parts
