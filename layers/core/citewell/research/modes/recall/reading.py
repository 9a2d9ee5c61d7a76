"""Recall mode with a model: it reads the files, likeliest first, and its verdicts replace the earlier ones."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from pydantic import BaseModel

from citewell.errors import ModelError, Unavailable
from citewell.models.catalog import Models
from citewell.models.prompting import Verdict, batches, fence, instructions, tokens, verdicts, with_context
from citewell.research.answers.findings import Findings
from citewell.research.answers.quoting import locate
from citewell.text.evidence import Evidence
from citewell.work.budget import Budget

if TYPE_CHECKING:
    from citewell.models.chat import Chat
    from citewell.search.view import View

_INSTRUCTIONS = instructions(__file__, "read_files.txt")
_FILES_PER_CALL = 10
_PASSAGES_PER_PORTION = 40
_FAILURES_IN_A_ROW = 2
_OUTAGE_SECONDS = 15


class Reading(BaseModel):
    """What one lane found."""

    read: list[str] = []
    """Ids of the files that the model gave a verdict on."""
    matches: list[Evidence] = []
    warnings: list[str] = []


class _Portion(NamedTuple):
    """As much of one file as fits a prompt."""

    file_id: str
    passages: list[Evidence]
    of: int

    @property
    def text(self) -> str:
        return "\n\n".join([with_context(self.passages[0]), *(passage.text for passage in self.passages[1:])])


def read_files(question: str, file_ids: Sequence[str], view: "View", models: Models, budget: Budget) -> Reading:
    """Reads in order until all are read, the time is nearly spent, or the endpoint keeps failing."""
    chat = models.chat()
    if chat is None:
        return Reading()
    asked = fence("question", question)
    room = chat.room(_INSTRUCTIONS, asked)
    matches: dict[str, Evidence] = {}
    refused: Counter[str] = Counter()
    read: list[str] = []
    warnings: list[str] = []
    slowest, failures = 0.0, 0
    portions = (portion for file_id in file_ids for portion in _portions(file_id, view, room) if file_id not in matches)
    for batch in batches(portions, lambda portion: tokens(fence("source", portion.text, 10)), room, _FILES_PER_CALL):
        if not (batch := [portion for portion in batch if portion.file_id not in matches]):
            continue
        if budget.remaining() <= slowest:
            warnings.append("Time ran short before the model had read every file.")
            break
        started = time.monotonic() - budget.paused
        try:
            judged = _judge(batch, asked, chat, budget, budget.remaining() - slowest)
        except (ModelError, Unavailable) as error:
            warnings.append(error.message)
            if (failures := failures + 1) == _FAILURES_IN_A_ROW:
                break
            continue
        slowest, failures = max(slowest, time.monotonic() - budget.paused - started), 0
        for portion, verdict in judged:
            refused[portion.file_id] += not verdict.yes
            if verdict.yes:
                matches.setdefault(portion.file_id, locate(verdict.quote or question, portion.passages))
            if verdict.yes or refused[portion.file_id] == portion.of:
                read.append(portion.file_id)
    return Reading(read=list(dict.fromkeys(read)), matches=list(matches.values()), warnings=warnings)


def combine(findings: Findings, readings: Sequence[Reading]) -> Findings:
    """The model's matches, scored above one half, then the earlier matches among the files it did not read."""
    read = {file_id for reading in readings for file_id in reading.read}
    confirmed = {match.origin: match for reading in readings for match in reading.matches}
    total = len(findings.ranked_files)
    asked = set(findings.ranked_files)
    # A file that matched by its words was never in doubt.
    evidence = [match for match in findings.evidence if match.origin not in asked]
    evidence += [
        confirmed[file_id].model_copy(update={"score": 1 - rank / total / 2})
        for rank, file_id in enumerate(findings.ranked_files)
        if file_id in confirmed
    ]
    unread = _halved(findings.evidence, asked - read)
    evidence += unread
    uncertain = _halved(findings.uncertain, {quote.origin for quote in findings.uncertain} - read)
    warnings = [*findings.warnings, *dict.fromkeys(warning for reading in readings for warning in reading.warnings)]
    if len(read) < total:
        rest = f"judged without it, which gave {len(unread):,} of the matches"
        warnings.append(
            f"The model read {len(read):,} of {total:,} files, likeliest first. "
            f"The rest were {'left out' if findings.declined else rest}."
        )
    is_read = len(read) == total or bool(read and findings.declined)
    coverage = findings.coverage and findings.coverage.model_copy(
        update={
            "files_read_by_model": len(read),
            "files_matched": len(evidence),
            "files_uncertain": len(uncertain),
            "method": "read" if is_read else findings.coverage.method,
            "complete": findings.coverage.complete and len(read) == total,
        }
    )
    decided = {"evidence": evidence, "uncertain": uncertain, "declined": "" if read else findings.declined}
    return findings.model_copy(update=decided | {"warnings": warnings, "coverage": coverage})


def _halved(quotes: Sequence[Evidence], file_ids: set[str]) -> list[Evidence]:
    return [quote.model_copy(update={"score": quote.score / 2}) for quote in quotes if quote.origin in file_ids]


def _portions(file_id: str, view: "View", room: int) -> Iterator[_Portion]:
    passages = [passage for passage in view.passages(file_id) if not passage.flagged]
    runs = list(batches(passages, lambda passage: tokens(with_context(passage)) + 10, room, _PASSAGES_PER_PORTION))
    return (_Portion(file_id, run, len(runs)) for run in runs)


def _judge(
    batch: list[_Portion], asked: str, chat: "Chat", budget: Budget, spare: float
) -> list[tuple[_Portion, Verdict]]:
    """Reading every file is what meets a rate limit, so all the `spare` seconds may go on waiting one out."""
    sources = "".join(fence("source", portion.text, number) for number, portion in enumerate(batch, 1))
    outage = min(_OUTAGE_SECONDS, spare)
    reply = chat.complete(_INSTRUCTIONS, sources + asked, budget, rate_limit_seconds=spare, outage_seconds=outage)
    given = verdicts(reply)
    judged = [(portion, given[number]) for number, portion in enumerate(batch, 1) if number in given]
    if not judged:
        raise ModelError("The reply of OPENAI_MODEL had no verdict on the files it was given.")
    return judged
