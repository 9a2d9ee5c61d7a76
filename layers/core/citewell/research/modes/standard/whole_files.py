"""A language model reads short files whole, since what settles a passage's meaning may stand anywhere in its file."""

from citewell.research.answers.findings import Findings
from citewell.search.view import View

_FILES = 6
_SHORT_CHARS, _SHORT_PASSAGES = 6000, 20


def with_short_files_whole(findings: Findings, view: View) -> Findings:
    """Of a long file it adds the opening, which names the parties. What is added ranks below all that was found."""
    found = {(passage.origin, passage.start) for passage in findings.evidence}
    added = []
    for file_id in list(dict.fromkeys(passage.origin for passage in findings.evidence))[:_FILES]:
        rows = view.rows_of(file_id)
        is_short = len(rows) <= _SHORT_PASSAGES and view.evidence(rows[-1]).end <= _SHORT_CHARS
        passages = map(view.evidence, rows if is_short else rows[:1])
        added += [passage for passage in passages if (passage.origin, passage.start) not in found]
    return findings.model_copy(update={"evidence": [*findings.evidence, *added]})
