"""Chooses a brief's files in each group of a spread collection, and then among the groups."""

from collections.abc import Sequence

from pydantic import BaseModel

from citewell.research.modes.brief.scope import Chosen, choose, goes_by_names, namesakes
from citewell.research.modes.brief.summary import MOST_SUMMARISED
from citewell.research.modes.leads import for_rules, from_the_plan
from citewell.research.modes.mode import Inquiry, Survey
from citewell.research.plans.plan import Brief, Plan
from citewell.search.narrowing import Search


class _Notes(BaseModel):
    in_scope: int
    chosen: Chosen | None
    """Without its files. `None` where they go by their names, which takes seeing the namesakes of every group."""
    matched: int = 0


def survey(inquiry: Inquiry) -> Survey:
    brief = inquiry.plan.ask
    assert isinstance(brief, Brief)
    chosen = None if goes_by_names(inquiry.plan, brief) else choose(inquiry, brief)
    files = chosen.files if chosen else namesakes(inquiry, brief)
    notes = _Notes(in_scope=len(inquiry.view.files()), chosen=chosen and chosen._replace(files=[]))
    return Survey({file.id: len(inquiry.view.rows_of(file.id)) for file in files}, notes.model_dump())


def joined(surveys: Sequence[Survey], found: Sequence[str], room: int) -> Survey:
    """Where the files do not all fit: an even sample, and those that the brief's questions have `found`."""
    groups = [(_Notes.model_validate(one.notes), one.files) for one in surveys]
    whole = _Notes(in_scope=sum(notes.in_scope for notes, _ in groups), chosen=None)
    choices = [notes.chosen for notes, _ in groups if notes.chosen]
    closest = max((one.closeness for one in choices), default=None)
    groups = [(notes, own) for notes, own in groups if not notes.chosen or notes.chosen.closeness == closest]
    files = {file_id: passages for _, own in groups for file_id, passages in own.items()}
    if choices:
        notes, _ = max(groups, key=lambda group: (bool(group[0].chosen and group[0].chosen.declined), len(group[1])))
        undated = sum(one.undated for one in choices if one.closeness == closest)
        whole.chosen, whole.matched = notes.chosen and notes.chosen._replace(undated=undated), len(files)
        # An id ends in random letters, so this order has nothing to do with a file's place or age.
        sample = Survey({file_id: files[file_id] for file_id in sorted(files, key=lambda one: one[::-1])}).within(room)
        files = sample | {file_id: files[file_id] for file_id in found if file_id in files}
    return Survey(files, whole.model_dump())


def for_the_questions(plan: Plan) -> list[Search]:
    """A comparison that finds no files to compare is answered as a question too."""
    assert isinstance(plan.ask, Brief)
    asked = [*(section.plan for section in plan.ask.sections), plan if goes_by_names(plan, plan.ask) else None]
    return [search for one in asked if one for search in from_the_plan(one)]


def for_the_summarised(inquiry: Inquiry) -> list[Search]:
    """A summary or a comparison says which of its lines are no longer in force."""
    assert isinstance(inquiry.plan.ask, Brief)
    files = settled(inquiry, inquiry.plan.ask)[0].files
    firsts = [inquiry.view.rows_of(file.id).start for file in files] if len(files) <= MOST_SUMMARISED else []
    return [search for row in firsts for search in for_rules(row, inquiry.view)]


def settled(inquiry: Inquiry, brief: Brief) -> tuple[Chosen, int, int]:
    """The files to read, how many there are to read, and how many are in scope."""
    view, notes = inquiry.view, inquiry.survey and _Notes.model_validate(inquiry.survey.notes)
    if not (inquiry.survey and notes and notes.chosen):
        chosen = choose(inquiry, brief)
        return chosen, len(chosen.files), notes.in_scope if notes else len(view.files())
    held = [] if notes.chosen.declined else [file for file in view.files() if file.id in inquiry.survey.files]
    chosen = notes.chosen._replace(files=sorted(held, key=lambda file: (file.date or "", file.path)))
    if not held or len(inquiry.survey.files) == notes.matched:
        return chosen, len(held), notes.in_scope
    warning = (
        f"{notes.matched:,} files bear on this, and the brief rests on a sample of {len(held):,}. Its counts are of "
        "the sample. Narrow the question, or use `filter`, to have every file read."
    )
    return chosen._replace(warning=warning), notes.matched, notes.in_scope
