"""Recall's answer: a count that is computed from the list, how the list was made, and each match with its own quote."""

from citewell.research.answers.findings import MAX_SOURCES, NOT_FOUND, Coverage, Draft, Findings
from citewell.research.answers.framing import unable
from citewell.research.answers.wording import quoted
from citewell.text.evidence import Evidence

_SHOWN_CHARS = 300


def write(findings: Findings) -> Draft:
    if findings.declined:
        return unable(findings.declined)
    count = len(findings.evidence)
    is_unable = bool(not count and findings.coverage and findings.coverage.files_undated)
    none = (
        ["Not counted: no file that may match can be placed in that period."]
        if is_unable
        else [NOT_FOUND, "No file matches."]
    )
    opening = [f"{count} {'file matches' if count == 1 else 'files match'}."] if count else none
    if count > MAX_SOURCES:
        opening.append(f"The best {MAX_SOURCES} are listed here, and the run's export has them all.")
    if findings.coverage:
        opening += [_method(findings.coverage, findings.terms), *findings.terms, *_left_out(findings.coverage)]
    parts: list[str | Evidence] = [" ".join(filter(None, opening))]
    for number, quote in enumerate(findings.evidence[:MAX_SOURCES]):
        parts += [("\n" if number else "\n\n") + f"- {quote.path}: {quoted(quote, _SHOWN_CHARS)}", quote]
    return Draft(parts=parts, writer="extractive", is_unable=is_unable)


def _method(coverage: Coverage, terms: list[str]) -> str:
    if coverage.method == "all":
        return "" if terms else "Each file in scope counts."
    if coverage.method == "words":
        return "The text of each file was searched."
    if coverage.files_read_by_model and coverage.complete:
        return "A language model read the files, and it can be wrong."
    if coverage.files_read_by_model:
        how = "A language model read the likeliest files"
    elif coverage.method == "read":
        how = "Files were judged by similarity to the question, and a small model read the likeliest"
    else:
        how = "Files were judged by similarity to the question, and no model read them"
    return f"{how}, so some may be missing or wrongly listed."


def _left_out(coverage: Coverage) -> list[str]:
    notes = []
    if count := coverage.files_uncertain:
        were = "file is uncertain. It is" if count == 1 else "files are uncertain. They are"
        notes.append(f"{count} more {were} among the sources, uncited.")
    if count := coverage.files_undated:
        has = "file has no date to tell by, and is" if count == 1 else "files have no date to tell by, and are"
        notes.append(f"{count} {has} left out for that alone.")
    if not coverage.complete:
        cause = (
            "some files in scope are not ready" if coverage.files_unavailable else "not every file was fully checked"
        )
        notes.append(f"The list may be incomplete: {cause}.")
    return notes
