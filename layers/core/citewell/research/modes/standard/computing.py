"""Answers from tables. They are asked first, and leave to the passages whatever they cannot settle."""

from bisect import bisect_right
from collections.abc import Callable, Mapping
from decimal import Decimal
from itertools import groupby

from citewell import shapes
from citewell.compute.frames import Frame
from citewell.compute.linking import choosing
from citewell.compute.linking.choosing import Declined, against_its_dates, is_calculation, lacks_the_result, spans_rows
from citewell.compute.linking.doubts import CAUSES
from citewell.compute.linking.lines import years_in
from citewell.compute.linking.readings import Reading, Source
from citewell.compute.programs import Breakdown, Quoted
from citewell.compute.results import Result, Used
from citewell.compute.values import as_json, worded
from citewell.research.answers.computed import MAX_QUOTED_INPUTS, Computed, UsedRows
from citewell.research.answers.findings import Findings, Step
from citewell.research.modes import weights
from citewell.research.plans.cues import HOW_MANY, HOW_MUCH
from citewell.research.plans.plan import Compute, Explain, Plan, YesNo
from citewell.search.standing.shelf import Editions
from citewell.search.tables import Tables, key_parts
from citewell.search.targets import year_of
from citewell.search.view import View
from citewell.text.changes import is_past
from citewell.text.evidence import Evidence
from citewell.text.figures import is_money
from citewell.text.sentences import sentences_around
from citewell.text.words import terms

_FIRST_ROWS = 4
_ANSWERED_FROM, _STATED_FROM = 0.58, 0.9
_LEAST_CONFIDENCE = 0.5
# The weights are fitted on tables that the linker was mended for. New ones have faults that no sign shows.
_SUREST = 0.95
# Of an input, among the sources.
_SCORE = 0.9
_JUST_BELOW = 0.99
_SCALES = {10**3: "thousands", 10**6: "millions", 10**9: "billions"}
_NOT_SETTLED = (
    "I could not work this out from the table in {path}. Name its row, its column and the period in the table's own "
    "words, or ask for one figure at a time."
)


def with_tables(plan: Plan, view: View, read: Callable[[], Findings]) -> Findings:
    """`read` searches and reads the passages."""
    tables = Tables(view, plan.question)
    findings = _answered(plan, view, tables, Editions(view, plan.as_of), read)
    if findings.evidence and not findings.computed and (best := findings.evidence[0]).file_id:
        # A ratio is on no page, and its inputs are on one that has none of its words.
        findings.evidence[1:1] = tables.statements(best.file_id, best.score * _JUST_BELOW)
        findings.evidence.sort(key=lambda passage: -passage.score)
    return findings


def _answered(plan: Plan, view: View, tables: Tables, editions: Editions, read: Callable[[], Findings]) -> Findings:
    if isinstance(plan.ask, YesNo) or (isinstance(plan.ask, Explain) and plan.ask.seeks) or plan.is_narrated:
        return read()
    sources = in_force(plan, tables.sources(), editions, view)
    sources = [one for one in sources if not _is_too_early(plan, key_parts(one.key)[0], view)]
    prose = tables.prose() if is_calculation(plan.question) else []
    try:
        found = choosing.compute(plan.question, sources, prose, plan.today) if sources or prose else None
        if found:
            _require_confidence(found)
    except Declined as declined:
        findings = read()
        if misdated := _if_misdated(plan, findings, sources, tables, view):
            return misdated
        lead = _answered_by(findings)
        file_ids = [key_parts(key)[0] for key in declined.tables]
        if _is_for_prose(plan, file_ids, view):
            return findings
        is_nearest = bool(findings.evidence) and findings.evidence[0].origin in file_ids
        if (lead and not tables.table_at(lead) and not lacks_the_result(plan.question, lead.text)) or not (
            declined.is_clear or is_nearest
        ):
            return findings
        return _declined(plan, findings, f"I could not work this out. {declined}", file_ids, view)
    if found is None:
        findings = read()
        if misdated := _if_misdated(plan, findings, sources, tables, view):
            return misdated
        lead = _answered_by(findings)
        if lead and plan.wants_a_value and sources and _is_one_input(plan, lead, tables, view):
            return _declined(plan, findings, _NOT_SETTLED.format(path=lead.path), [lead.origin], view)
        return findings
    computed = as_answer(found, {source.key: source.frame for source in sources}, tables)
    is_a_figure = found.reading.is_look_up and not found.reading.is_loose and isinstance(computed.value, int | float)
    file_ids = [quote.origin for quote in computed.quotes]
    counts_money = HOW_MANY.search(plan.question) and is_money(computed.unit)
    # A form has its captions where a table has its values.
    only_repeats = (
        isinstance(computed.value, str) and computed.value.startswith("(") and plan.terms & {*terms(computed.value)}
    )
    if counts_money or only_repeats or (not is_a_figure and _is_for_prose(plan, file_ids, view)):
        findings = read()
        return _if_misdated(plan, findings, sources, tables, view) or findings
    computed.quotes = [editions.mark(quote) for quote in computed.quotes]
    in_reports = _are_reports(file_ids, view)
    findings = read() if found.reading.is_look_up or in_reports else Findings(evidence=[])
    verdict = findings.verdict
    if in_reports and _is_stated(plan, findings):
        return findings
    if verdict and _answered_by(findings) and (verdict.differing or verdict.caveat):
        # Files disagree, and the passages' reader knows which is in force.
        return findings
    others = [one.model_copy(update={"score": min(one.score, _JUST_BELOW * _SCORE)}) for one in findings.evidence]
    evidence = [*computed.quotes, *others]
    step = Step.of(plan.question, evidence)
    return Findings(evidence=evidence, computed=computed, steps=[step], warnings=findings.warnings)


def weights_for(reading: Reading) -> str:
    return "OF_RECORDS" if "nameless" in reading.doubts else "OF_STATEMENTS"


def confidence_in(reading: Reading) -> float | None:
    return _SUREST * weights.chance(weights.COMPUTED[weights_for(reading)], reading.doubts) if reading.doubts else None


def _require_confidence(found: choosing.Computed) -> None:
    """What is likelier wrong than right is not given. The cause is the doubt that weighs most."""
    reading, result = found
    if (confidence_in(reading) or 1) < _LEAST_CONFIDENCE:
        own = weights.COMPUTED[weights_for(reading)]
        cause = CAUSES[min(reading.doubts, key=lambda name: own[name] * reading.doubts[name])]
        keys = [one.table for one in result.inputs if isinstance(one, Used)]
        raise Declined(f"The nearest reading is in doubt, as {cause}. Ask in the table's own words.", keys)


def _is_for_prose(plan: Plan, file_ids: list[str], view: View) -> bool:
    """A long report has so many tables that one fits any plain question. It is asked only for a figure by its name."""
    is_worked = isinstance(plan.ask, Compute) or is_calculation(HOW_MUCH.sub("", plan.question))
    return _are_reports(file_ids, view) and not is_worked


def _is_too_early(plan: Plan, file_id: str, view: View) -> bool:
    """A report's columns for the years ahead of it are no record of what happened in them."""
    own, asked = year_of(view.attributes_of(file_id)), min(years_in(plan.question), default="")[:4]
    return (
        bool(own and asked) and int(own) + 1 < int(asked) and is_past(plan.question) and _are_reports([file_id], view)
    )


def _are_reports(file_ids: list[str], view: View) -> bool:
    firsts = [view.rows_of(file_id).start for file_id in file_ids]
    return bool(firsts) and all(view.is_in_long_file(row) and view.evidence(row).page for row in firsts)


def _is_stated(plan: Plan, findings: Findings) -> bool:
    """A sentence surely gives the very figure, which is safer than a choice among a report's many tables."""
    lead = findings.verdict.lead if findings.verdict and findings.verdict.right >= _STATED_FROM else None
    return bool(
        lead and lead.words and not lead.quote.has_row() and not lacks_the_result(plan.question, lead.quote.text)
    )


def in_force(plan: Plan, sources: list[Source], editions: Editions, view: View) -> list[Source]:
    """Without the tables of a file that has another edition in force, unless the question points to one."""
    if plan.scope.sought != "current" or any(one.kind in ("file", "period") for one in plan.scope.specifics):
        return sources
    rows = [view.rows_of(key_parts(source.key)[0]).start for source in sources]
    return [one for one, row in zip(sources, rows, strict=True) if editions.in_force(row) in (None, editions.at(row))]


def _answered_by(findings: Findings) -> Evidence | None:
    verdict = findings.verdict
    if findings.chance_of_answer < _ANSWERED_FROM or not findings.evidence:
        return None
    return verdict.lead.quote if verdict and verdict.lead else findings.evidence[0]


def _if_misdated(plan: Plan, findings: Findings, sources: list[Source], tables: Tables, view: View) -> Findings | None:
    """The passages' reader would take fiscal 2022 from the column that has 2022 in its date."""
    nearest = _answered_by(findings) or next(iter(findings.evidence), None)
    table = nearest and tables.table_at(nearest)
    for source in (source for source in sources if source.frame.table is table):
        if cause := against_its_dates(plan.question, source):
            return _declined(plan, findings, f"I could not work this out. {cause}", [key_parts(source.key)[0]], view)
    return None


def _is_one_input(plan: Plan, lead: Evidence, tables: Tables, view: View) -> bool:
    """One cell or figure that a reader picks out is no total or change."""
    if table := tables.table_at(lead):
        # "Notice after probation" may be a row's own words.
        own = set(terms(lead.text))
        asked = " ".join(word for word in plan.question.split() if not own.issuperset(terms(word)))
        row = max(0, bisect_right(table.starts, lead.start) - 1)
        # In a statement, a figure is that of its line's label, whatever else the row has in common with the question.
        is_dated = sum(bool(years_in(name)) for name in table.names) > 1
        label, is_for_prose = terms(table.cells[0][row]), _is_for_prose(plan, [lead.origin], view)
        # A report's row of totals says what it counts in its columns.
        is_other_line = is_dated and plan.terms.isdisjoint(label) and not (is_for_prose and "total" in label)
        needs_more = spans_rows(asked) and not is_for_prose
        return bool(table.header) and (needs_more or is_other_line)
    return tables.has_any(lead.origin) and lacks_the_result(plan.question, lead.text)


def _declined(plan: Plan, findings: Findings, cause: str, file_ids: list[str], view: View) -> Findings:
    """The cause names columns, so the step records whose they are."""
    paths = {file_id: view.attributes_of(file_id).path for file_id in file_ids}
    step = Step(query=plan.question, found=list(paths.values()), informed_by=list(paths), paths=paths)
    return findings.model_copy(update={"declined": cause, "verdict": None, "steps": [step]})


def as_answer(found: choosing.Computed, frames: Mapping[str, Frame], tables: Tables) -> Computed:
    reading, result = found
    used = [one for one in result.inputs if isinstance(one, Used)]
    rows = {
        key: sorted({row for one in used if one.table == key for row in one.rows})
        for key in dict.fromkeys(one.table for one in used)
    }
    quotes = _quotes(result, rows, frames, tables)
    counted = [one for one in used if one.total is not None]
    counts = None
    if counted:
        total = sum({one.table: one.total or 0 for one in counted}.values())
        counts = shapes.RowCounts(
            used=sum(map(len, rows.values())), total=total, unknown=max(one.unknown for one in counted)
        )
    own = _own_words(result, used, frames) if reading.is_look_up else None
    is_own = own is not None and own in quotes[0].text
    is_breakdown = isinstance(reading.program, Breakdown) and not reading.program.pick
    groups = result.groups or []
    scale = f", in {_SCALES[result.scale]}" if result.scale in _SCALES else ""
    return Computed(
        value=as_json(result.value),
        unit=result.unit,
        shown=own if own and is_own else worded(result.value, result.unit) + " overall" * is_breakdown,
        working=result.working + scale,
        about=reading.label,
        quotes=quotes,
        rows=counts,
        groups=[shapes.ComputedGroup(label=group.label, value=as_json(group.value)) for group in groups] or None,
        listing=[f"{group.label}: {worded(group.value, result.group_unit)}" for group in groups if is_breakdown],
        used=[
            UsedRows(key_parts(key)[0], frames[key].digest, key_parts(key)[1], _runs(own)) for key, own in rows.items()
        ],
        is_own_words=is_own,
        confidence=confidence_in(reading),
    )


def _own_words(result: Result, used: list[Used], frames: Mapping[str, Frame]) -> str | None:
    """A cell that means just what it says, with no "in thousands" above it."""
    table = frames[used[0].table].table
    if (
        table is None
        or used[0].column is None
        or used[0].column >= len(table.cells)
        or result.scale != 1
        or result.items
    ):
        return None
    return table.cells[used[0].column][used[0].rows[0]] if result.value != Decimal(0) or used[0].total else None


def _quotes(
    result: Result, rows: Mapping[str, list[int]], frames: Mapping[str, Frame], tables: Tables
) -> list[Evidence]:
    """Each input, or where they are many or none, the header and the first rows."""
    quotes = []
    is_many = sum(map(len, rows.values())) > MAX_QUOTED_INPUTS
    for key, own in rows.items():
        table, file_id = frames[key].table, key_parts(key)[0]
        assert table is not None
        spans = [(table.starts[row], table.ends[row]) for row in (own[:_FIRST_ROWS] if is_many else own)]
        header = [table.header or (table.starts[0], table.ends[0])] if is_many or not own else []
        quotes += [tables.quote(file_id, *span, _SCORE) for span in (*header, *spans)]
    for one in result.inputs:
        if isinstance(one, Quoted):
            around = tables.quote(one.file_id, one.start, one.end, _SCORE, whole=True)
            quotes.append(
                around.narrow(*sentences_around(around.text, one.start - around.start, one.end - around.start))
            )
    return list(dict.fromkeys(quotes))


def _runs(rows: list[int]) -> list[tuple[int, int]]:
    runs = [list(own) for _, own in groupby(enumerate(rows), lambda pair: pair[1] - pair[0])]
    return [(own[0][1], own[-1][1] + 1) for own in runs]
