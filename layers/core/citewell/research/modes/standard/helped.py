"""What a language model adds to one search: programs for the tables that it left, and short files read whole."""

from citewell.compute.linking.choosing import spans_rows
from citewell.errors import ModelError, Unavailable
from citewell.models.catalog import Models
from citewell.research.answers.findings import Findings, Step
from citewell.research.modes.standard.computing import as_answer, in_force
from citewell.research.modes.standard.programming import program_for
from citewell.research.plans.plan import Compute, Plan
from citewell.search.standing.shelf import Editions
from citewell.search.standing.standings import Standings
from citewell.search.tables import Tables, key_parts
from citewell.search.view import View
from citewell.text.evidence import Evidence
from citewell.work.budget import Budget

_FILES = 10
_SHORT_CHARS, _SHORT_PASSAGES = 6000, 20
_SHORT_ROWS = 30
_NEAREST_PASSAGES = 3
_LEAST_SECONDS = 4


def with_a_model(plan: Plan, findings: Findings, view: View, models: Models, budget: Budget) -> Findings:
    if not (chat := models.chat()) or findings.computed:
        return findings
    tables = Tables(view, plan.question)
    nearest = [passage for passage in findings.evidence[:_NEAREST_PASSAGES] if tables.table_at(passage)]
    spans = isinstance(plan.ask, Compute) or spans_rows(plan.question) or (plan.wants_a_value and plan.language != "en")
    if (findings.declined or (nearest and spans)) and budget.remaining() >= _LEAST_SECONDS:
        first = {passage.origin for passage in nearest}
        editions = Editions(view, plan.as_of)
        sources = in_force(plan, tables.sources(), editions, view)
        sources.sort(key=lambda source: key_parts(source.key)[0] not in first)
        try:
            if found := program_for(plan, sources, tables, chat, budget):
                computed = as_answer(found, {source.key: source.frame for source in sources}, tables)
                computed.quotes = [editions.mark(quote) for quote in computed.quotes]
                step = Step.of(plan.question, computed.quotes)
                return Findings(evidence=computed.quotes, computed=computed, steps=[step], warnings=findings.warnings)
        except (ModelError, Unavailable) as error:
            findings.warnings.append(f"The language model wrote no program for the tables. {error.message}")
    rest = _rest_of_the_files(findings.evidence, view)
    standings = Standings(view, plan.as_of, budget, plan.question)
    standings.meet([*findings.evidence, *rest])
    evidence = [*findings.evidence, *(standings.mark(passage, searches=False) for passage in rest)]
    is_whole = all(_has_its_table(one, evidence, tables) for one in nearest) if nearest else None
    return findings.model_copy(update={"evidence": evidence, "has_whole_tables": is_whole})


def _rest_of_the_files(found: list[Evidence], view: View) -> list[Evidence]:
    """What settles a passage's meaning may stand anywhere in a short file. A long one's opening names its parties."""
    known = {(passage.origin, passage.start) for passage in found}
    added = []
    for file_id in list(dict.fromkeys(passage.origin for passage in found))[:_FILES]:
        rows = view.rows_of(file_id)
        is_short = 0 < len(rows) <= _SHORT_PASSAGES and view.evidence(rows[-1]).end <= _SHORT_CHARS
        passages = map(view.evidence, rows if is_short else rows[:1])
        added += [passage for passage in passages if (passage.origin, passage.start) not in known]
    return added


def _has_its_table(passage: Evidence, evidence: list[Evidence], tables: Tables) -> bool:
    """Of a longer table, nobody could tell that a model has left out no row."""
    table = tables.table_at(passage)
    if table is None or len(table.starts) > _SHORT_ROWS:
        return False
    own = [one for one in evidence if one.origin == passage.origin]
    return all(any(one.start <= at < one.end for one in own) for at in table.starts)
