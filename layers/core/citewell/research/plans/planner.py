"""Makes the plan. A language model rewords a follow-up and says what kind it is; all else is worked out here."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, cast

from citewell.errors import ModelError, Unavailable
from citewell.research.plans import by_model, cues, dating
from citewell.research.plans.across import across_files
from citewell.research.plans.briefs import brief_in
from citewell.research.plans.columns import Column
from citewell.research.plans.history import Turn
from citewell.research.plans.kinds import Kind, kind_of
from citewell.research.plans.plan import (
    About,
    Ask,
    Brief,
    Columns,
    Compute,
    Earlier,
    Every,
    Explain,
    Fact,
    FactType,
    Plan,
    Scope,
    Sought,
    YesNo,
)
from citewell.research.plans.selection import selection_in
from citewell.research.plans.things import are_files, has_several
from citewell.research.plans.thread import Thread, completed, is_bare, thread_of
from citewell.research.plans.tidying import tidied, words_of
from citewell.text.language import language_of
from citewell.text.specifics import Specific, specifics_in
from citewell.text.words import key_terms
from citewell.work.budget import Budget

if TYPE_CHECKING:
    from citewell.models.chat import Chat
    from citewell.search.view import View

Look = Callable[[], "View | None"]

_KEYWORDS = 5
_NOT_FOLLOWED = (
    "The question seems to refer to an earlier one, and was taken as it stands. Without a language model, this mode "
    "follows only “which of those…”, given the last turn's file_ids, and “what about…” with another name or period."
)


def make_plan(
    question: str,
    history: Sequence[Turn] = (),
    columns: Sequence[Column] = (),
    *,
    lists_files: bool | None = False,
    is_brief: bool = False,
    look: Look = lambda: None,
    chat: "Chat | None" = None,
    budget: Budget | None = None,
    today: date | None = None,
    as_of: date | None = None,
) -> Plan:
    """With `lists_files` as `None` the question decides that, and a `look` at the files shows what its nouns name."""
    today = today or datetime.now(UTC).date()
    tidy = tidied(question)
    asked, warnings = tidy.question, []
    thread = thread_of(history, asked, today) if history and asked else Thread()
    rest = cues.without_those(asked) if history and history[-1].file_ids is not None else None
    among = rest is not None and lists_files is not False
    reworded = rest if among else completed(asked, thread.last, today)
    said = None
    if chat and asked and reworded is None and (history or lists_files is None):
        try:
            said = by_model.understand(asked, history, chat, budget or Budget(), today)
            reworded = said.question
        except (ModelError, Unavailable) as error:
            warnings += [f"The earlier turns were read without the language model. {error.message}"] if history else []

    kind = "brief" if is_brief else said.kind if said else None
    plan = _alone(reworded or asked, today, kind, False if is_brief else True if among else lists_files, look)
    if columns:
        plan = plan.model_copy(update={"ask": Columns(columns=list(columns), files=plan.files if asked else None)})
    elif (
        lists_files is None
        and plan.language == "en"
        and (table := across_files(plan.question, today, among_earlier=among))
    ):
        assert table.across
        if among or has_several(table.across.things, look()):
            plan = plan.model_copy(update={"ask": table, "is_chained": False})
    earlier = None
    if plan.files or isinstance(plan.ask, Columns):
        warnings += [_NOT_FOLLOWED] if history and reworded is None and cues.refers_back(asked) else []
    elif isinstance(plan.ask, Brief) and lists_files is not False and history and history[-1].file_ids:
        among = among or (reworded is None and cues.refers_back(asked) and not plan.scope.specifics)
    elif thread.questions and reworded is None:
        earlier = _earlier(plan, thread)
    elif thread.questions and said and reworded != asked:
        earlier = Earlier(subject="", file_ids=thread.file_ids, is_bare=is_bare(asked, today))
    listed = {"field": "file_id", "op": "in", "value": history[-1].file_ids} if among else None
    return plan.model_copy(
        update={
            "instructions": tidy.instructions,
            "scope": plan.scope.model_copy(update={"filter": listed, "as_of": as_of or plan.scope.as_of}),
            "is_reworded": plan.question != asked,
            "earlier": earlier,
            "warnings": tuple(warnings),
        }
    )


def undated(plan: Plan, period: Specific) -> Plan:
    """The same plan, for the same day, with that period out of its words."""
    bare = _alone(dating.without_period(plan.question, period), plan.today)
    scope = plan.scope.model_copy(update={"specifics": bare.scope.specifics})
    return plan.model_copy(
        update={"question": bare.question, "asking": bare.asking, "terms": bare.terms, "scope": scope}
    )


def _alone(
    question: str, today: date, kind: Kind | None = None, lists_files: bool | None = False, look: Look = lambda: None
) -> Plan:
    tidy = tidied(question)
    question, asks = tidy.question, tidy.asks
    language = language_of(question)
    kind = kind or (kind_of(asks) if language == "en" else "fact")
    if lists_files is None:
        lists_files = kind in ("every", "several") and are_files(asks, look(), is_sure=kind == "every")
    words = words_of(asks)
    if kind == "about" and len(words) <= _KEYWORDS and (cues.ASKING_WORDS | cues.REQUESTS).isdisjoint(words):
        asks = f"What is the {asks[:1].lower() if asks[1:2].islower() else asks[:1]}{asks[1:].rstrip('.')}?"
    asking = f"{tidy.situation} {dating.without_standing(asks)}".strip()
    # Other languages put capitals on other words.
    specifics = [one for one in specifics_in(question, today) if language == "en" or one.kind != "name"]
    if lists_files:
        ask: Ask = Every(files=selection_in(question, today))
    elif kind == "brief":
        ask = brief_in(question, today, lambda point: _alone(point, today, _kind_of_point(point)))
    else:
        ask = _ask_of(kind, tidy.asks)
    return Plan(
        language=language,
        today=today,
        question=question,
        asking=asking,
        terms=frozenset(key_terms(cues.WAYS_OF_ASKING.sub(" ", asking)) or key_terms(asking)),
        scope=Scope(
            specifics=tuple(specifics), as_of=dating.day_asked(specifics, today), sought=dating.standing_sought(asks)
        ),
        ask=ask,
        is_chained=kind == "chain",
        is_narrated=bool(tidy.situation),
        is_personal=bool(cues.FIRST_PERSON.search(asking)),
    )


def _kind_of_point(question: str) -> Kind:
    """A brief holds no briefs."""
    return "about" if (kind := kind_of(question)) == "brief" else kind


def _ask_of(kind: Kind, asks: str) -> Ask:
    wanted = cast(FactType | None, next((name for name, cue in cues.TYPES.items() if cue.search(asks)), None))
    match kind:
        case "compute":
            operation = next((name for name, (cue, _) in cues.OPERATIONS.items() if cue.search(asks)), None)
            return Compute(type=wanted, operation=operation)
        case "yes_no":
            return YesNo()
        case "explain":
            return Explain(seeks=_sought(asks))
        case "about" | "every":
            return About()
    return About() if kind == "several" and cues.ASKING_WORDS.isdisjoint(words_of(asks)) else Fact(type=wanted)


def _sought(asks: str) -> Sought | None:
    return cast(Sought | None, next((name for name, cue in cues.SOUGHT.items() if cue.search(asks)), None))


def _earlier(plan: Plan, thread: Thread) -> Earlier:
    asked, today = plan.question, plan.today
    bare, refers_back, kinds = is_bare(asked, today), cues.refers_back(asked), {s.kind for s in plan.scope.specifics}
    kept = [one for one in specifics_in(thread.subject, today) if one.kind not in kinds and (bare or refers_back)]
    # "How do I apply?" has the wording of a cure, and asks for something else.
    names_a_cure = re.search(rf"\b(?:{cues.CURES})", asked, re.IGNORECASE)
    is_sole = plan.seeks == "cause" or names_a_cure or not key_terms(cues.SOUGHT["cure"].sub("", asked))
    return Earlier(
        subject=thread.subject,
        questions=thread.recent,
        first=_alone(thread.questions[0], today),
        specifics=tuple(one._replace(is_firm=False, is_listed=False) for one in kept),
        file_ids=thread.file_ids,
        refers_back=refers_back,
        has_opener=cues.has_opener(asked),
        is_bare=bare,
        seeks_only=plan.seeks if is_sole else None,
    )
