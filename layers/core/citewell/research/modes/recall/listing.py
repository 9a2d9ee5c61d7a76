"""Recall's answer: a count that is computed from the list, and each match with its own quote."""

from citewell.research.answers.findings import MAX_SOURCES, NOT_FOUND, Coverage, Draft, Findings
from citewell.research.answers.wording import quoted
from citewell.text.evidence import Evidence

_SHOWN_CHARS = 300


def write(findings: Findings) -> Draft:
    count = len(findings.evidence)
    opening = (
        [NOT_FOUND, "No file matches."]
        if not count
        else [f"{count} {'file matches' if count == 1 else 'files match'}."]
    )
    if count > MAX_SOURCES:
        opening.append(f"The best {MAX_SOURCES} are listed here, and the run's export has them all.")
    if findings.coverage:
        opening += _caveats(findings.coverage)
    parts: list[str | Evidence] = [" ".join(opening)]
    for number, quote in enumerate(findings.evidence[:MAX_SOURCES]):
        parts += [("\n" if number else "\n\n") + f"- {quote.path}: {quoted(quote, _SHOWN_CHARS)}", quote]
    return Draft(parts=parts, writer="extractive")


def _caveats(coverage: Coverage) -> list[str]:
    caveats = []
    if not coverage.files_read_by_model:
        caveats.append("Files were judged by similarity to the question, and no language model read them.")
    elif coverage.files_read_by_model < coverage.files_scored:
        caveats.append("A language model read the likeliest files, and the rest were judged by similarity.")
    if not coverage.complete:
        cause = (
            "some files in scope are not ready" if coverage.files_unavailable else "not every file was fully checked"
        )
        caveats.append(f"The list may be incomplete: {cause}.")
    return caveats
