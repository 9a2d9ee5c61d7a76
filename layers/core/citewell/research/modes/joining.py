"""Makes one list or table of what was found in each group of a spread collection."""

import re
from collections.abc import Iterable, Sequence

from citewell.research.answers.findings import MAX_SOURCES, Coverage, Findings, Method, Step
from citewell.text.evidence import Evidence

MAX_LISTED = 200_000
"""One function holds a quote for each."""
_LEAST_SURE_FIRST: tuple[Method, ...] = ("similarity", "read", "words", "all")


def joined(groups: Iterable[Findings]) -> Findings:
    """With the first group's `notes`."""
    parts: list[Findings] = []
    evidence: list[Evidence] = []
    uncertain: list[Evidence] = []
    matched = 0
    for part in groups:
        matched += len(part.evidence)
        evidence = evidence + part.evidence if matched <= MAX_LISTED else []
        uncertain = _best_first(uncertain + part.uncertain)[: max(MAX_SOURCES - matched, 0)]
        parts.append(part.model_copy(update={"evidence": [], "uncertain": [], "ranked_files": []}))
    whole = parts[0].model_copy(update={"evidence": _best_first(evidence), "uncertain": uncertain})
    whole.rows = dict(sorted((row for part in parts for row in part.rows.items()), key=lambda row: row[1]["path"]))
    whole.steps = [Step.of(step.query, whole.evidence) for step in whole.steps]
    whole.warnings = warnings_of(part.warnings for part in parts)
    whole.coverage = _summed([part.coverage for part in parts if part.coverage])
    whole.coverage.files_uncertain = min(whole.coverage.files_uncertain, MAX_SOURCES - min(matched, MAX_SOURCES))
    whole.declined = whole.declined if all(part.declined for part in parts) else ""
    if matched > MAX_LISTED:
        whole.coverage.complete = False
        whole.declined = (
            f"{matched:,} files match, and a run lists at most {MAX_LISTED:,}. Narrow the question, or use `filter`."
        )
    return whole


def warnings_of(groups: Iterable[Iterable[str]]) -> list[str]:
    """One of each kind. A number in a group's warning is not the whole collection's."""
    kinds = {re.sub(r"\b\d[\d,]*\b", "", warning): warning for warnings in groups for warning in warnings}
    return [one if kind == one else f"In a part of the collection: {one}" for kind, one in kinds.items()]


def _best_first(quotes: list[Evidence]) -> list[Evidence]:
    return sorted(quotes, key=lambda quote: (-quote.score, quote.path or ""))


def _summed(parts: Sequence[Coverage]) -> Coverage:
    counts = {
        name: sum(getattr(part, name) for part in parts) for name in Coverage.model_fields if name.startswith("files_")
    }
    method = next((one for one in _LEAST_SURE_FIRST if any(part.method == one for part in parts)), None)
    return Coverage(**counts, complete=all(part.complete for part in parts), method=method)
