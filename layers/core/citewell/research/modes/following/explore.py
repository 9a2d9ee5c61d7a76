"""Has a mode explore a question that may follow earlier ones."""

from collections.abc import Sequence
from functools import partial

from citewell.errors import ModelError, Unavailable
from citewell.research.answers.findings import Findings, Understood
from citewell.research.modes.following.history import Turn, list_asked_about
from citewell.research.modes.following.judging import follows
from citewell.research.modes.following.rewriting import standing_alone
from citewell.research.modes.following.staying import asked_for, with_passages
from citewell.research.modes.following.thread import Thread, completed, is_bare, specifics_of, thread_of
from citewell.research.modes.following.wording import refers_back, without_those
from citewell.research.modes.mode import Inquiry, Mode
from citewell.research.modes.standard.explore import explore as search_once
from citewell.search.context import Context

# What an earlier file is worth to a question that has nothing else to go by, and to any other.
_NEEDED, _PREFERRED = 1, 0.3
# The first file that an answer cites is the one that it is about.
_LATER_FILES_SHARE = 0.5
# What the question's own words add to a passage, outside the subject's file.
_OWN = 0.5
_ANSWERED_FROM = 0.5
_NOT_FOLLOWED = (
    "The question seems to refer to an earlier one, and was taken as it stands. Without a language model, this mode "
    "follows only “which of those…”, given the last turn's file_ids, and “what about…” with another name or period."
)


def explore(mode: Mode, inquiry: Inquiry, history: Sequence[Turn]) -> Findings:
    if not (history and inquiry.question):
        return mode.explore(inquiry)
    question, warnings = inquiry.question, []
    thread = thread_of(history, question, partial(follows, view=inquiry.view, budget=inquiry.budget))
    among = list_asked_about(question, history) if mode.covers_every_file else None
    reworded = without_those(question) if among else completed(question, thread.last)
    by_model = False
    if reworded is None and (chat := inquiry.models.chat()):
        try:
            reworded, by_model = standing_alone(question, history, chat, inquiry.budget), True
        except (ModelError, Unavailable) as error:
            warnings.append(f"The earlier turns were read without the language model. {error.message}")

    if mode.covers_every_file:
        warnings += [_NOT_FOLLOWED] if reworded is None and refers_back(question) else []
        findings = mode.explore(inquiry._replace(question=reworded or question))
    elif reworded is None:
        findings = _with_subject(mode, inquiry, thread)
    else:
        files = thread.files_in(inquiry.view) if by_model and reworded != question else []
        context = Context(files=_preferred(files, _NEEDED if is_bare(question) else _PREFERRED))
        findings = mode.explore(inquiry._replace(question=reworded, context=context))

    if reworded not in (None, question):
        findings.understood = findings.understood or Understood(query=reworded)
    if among and findings.understood:
        own = findings.understood.filter
        findings.understood.filter = {"and": [among, own]} if own else among
    findings.warnings += warnings
    return findings


def _with_subject(mode: Mode, inquiry: Inquiry, thread: Thread) -> Findings:
    question, view, budget = inquiry.question, inquiry.view, inquiry.budget
    files = thread.files_in(view)
    if not follows(question, thread, view, budget):
        return mode.explore(inquiry)
    needs_them, ceiling = is_bare(question), 1.0
    if needs_them and not files:
        # The caller named no file in scope. If none is about the subject, a similar one must not answer for it.
        earlier = search_once(thread.questions[0], view, inquiry.models, budget)
        if earlier.chance_of_answer >= _ANSWERED_FROM:
            files = [view.rows_of(earlier.evidence[0].origin)]
        elif thread.file_ids is not None or refers_back(question):
            ceiling = earlier.chance_of_answer
    kinds = {one.kind for one in specifics_of(question)}
    kept = tuple(
        one._replace(start=len(question) + one.start + 1, is_firm=False)
        for one in specifics_of(thread.subject)
        if one.kind not in kinds and (needs_them or refers_back(question))
    )
    home = files[0] if needs_them and files else None
    passages = {row: score * (1 if home else _OWN) for row, score in asked_for(question, home, view, budget).items()}
    context = Context(thread.subject, kept, _preferred(files, _NEEDED if needs_them else _PREFERRED), passages)
    findings = mode.explore(inquiry._replace(context=context))
    if home:
        with_passages(question, findings, view.file_id_at(home.start))
    if findings.verdict and findings.verdict.answered > ceiling:
        findings.verdict = findings.verdict.model_copy(update={"answered": ceiling, "right": 0, "is_ruled_out": True})
    understood = findings.understood or Understood(query=question)
    findings.understood = understood.model_copy(update={"query": context.before(understood.query)})
    return findings


def _preferred(files: Sequence[range], worth: float) -> dict[range, float]:
    return {rows: worth * (_LATER_FILES_SHARE if number else 1) for number, rows in enumerate(files)}
