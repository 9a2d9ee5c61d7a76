"""Writes a run's answer, leaves out files that were deleted meanwhile, and makes the run succeed."""

import json
import re
from itertools import count
from typing import Any

from citewell import shapes
from citewell.clock import new_id
from citewell.errors import ModelError, Unavailable
from citewell.library.files.change_log import changes_after, unchanged_since
from citewell.library.files.collections import Collections
from citewell.library.files.store import FileStore
from citewell.models.catalog import Models
from citewell.research.answers.citations import key_of, render
from citewell.research.answers.findings import MAX_SOURCES, Draft, Findings, Step
from citewell.research.answers.web import search_web
from citewell.research.answers.writing import write_answer
from citewell.research.modes.catalog import MODES
from citewell.research.plans.plan import Plan
from citewell.research.runs.exploration import Exploration
from citewell.research.runs.query import Query
from citewell.research.runs.run import Run
from citewell.research.runs.store import RESULT_FORMAT, RunStore
from citewell.store.ports import Ports
from citewell.store.records import retrying
from citewell.text.evidence import Evidence
from citewell.work.budget import Budget, Canceled

_GUARDED_ATTEMPTS = 8
_SHOWN = ("evidence", "chain", "uncertain", "rows", "verdict", "computed", "outline", "declined")


class Synthesis:
    def __init__(self, ports: Ports, store: RunStore, collections: Collections, models: Models) -> None:
        self._table = ports.table
        self._blobs = ports.blobs
        self._store = store
        self._collections = collections
        self._models = models

    def conclude(self, run: Run, request: Query, plan: Plan, explored: Exploration, budget: Budget) -> None:
        mode = MODES[run.mode]
        position = explored.snapshot.position
        store = FileStore(self._table, run.collection, request.principals)
        findings = _without(explored.findings, self._gone(store, explored.findings, position)[0])
        draft = mode.write(plan, findings, self._models, budget)
        searched_web = False
        if not draft.cited and request.web_search == "use_if_needed":
            findings, draft, searched_web = self._try_the_web(run.query, plan, findings, draft, budget)
        # The run keeps earlier answers with its request, so it is erased or withheld with the files that they quote.
        earlier = {file_id for turn in request.history or () if turn.answer for file_id in turn.file_ids or ()}
        quoted = {file.id for file in store.by_ids(sorted(earlier)) if file}
        attempts = count()

        def finish() -> None:
            nonlocal findings, draft
            gone, last = self._gone(store, findings, position)
            while gone:
                before, findings = findings, _without(findings, gone)
                # Any sentence may rest on what the writer was shown, whether or not it cites it.
                if any(getattr(findings, held) != getattr(before, held) for held in _SHOWN):
                    findings.warnings.append("A file was deleted or hidden during this run, and is left out.")
                    draft = mode.write(plan, findings, self._models, budget)
                gone, last = self._gone(store, findings, position)
            tokens = {"input_tokens": budget.input_tokens, "output_tokens": budget.output_tokens}
            usage = {"credits": mode.credits(findings) + (request.query_image is not None) + searched_web, **tokens}
            # A name of its own, so that a repeat of this stage cannot change a finished run.
            blob = run.folder + new_id("result")
            result = _result(run, request, plan, findings, draft)
            result["files"] = sorted({*result["files"], *quoted})
            result |= mode.keep(findings, result["sources"] or {}, self._blobs, run.folder)
            self._blobs.put(blob, json.dumps(result, ensure_ascii=False).encode())
            # Closes the gap between that look and this write, unless a stream of deletes keeps reopening it.
            guards = [unchanged_since(run.collection, last)] if next(attempts) < _GUARDED_ATTEMPTS else []
            self._store.change(run.id, lambda run, now: run.succeed(blob, usage, now), *guards)

        retrying(finish)

    def _try_the_web(
        self, query: str, plan: Plan, findings: Findings, draft: Draft, budget: Budget
    ) -> tuple[Findings, Draft, bool]:
        try:
            pages = search_web(str(self._models.settings.searxng_url), query, self._models, budget)
        except (Unavailable, ModelError) as error:
            findings.warnings.append(f"The web search failed. {error}")
            return findings, draft, False
        findings.steps.append(Step(query=query, found=[page.origin for page in pages]))
        from_web = write_answer(plan, Findings(evidence=pages), self._models, budget)
        if not from_web.cited:
            return findings, draft, True
        from_web.parts.insert(0, "The files do not answer this question. From the web:\n\n")
        return (
            findings.model_copy(update={"evidence": pages, "chain": [], "verdict": None, "unmatched": []}),
            from_web,
            True,
        )

    def _gone(self, store: FileStore, findings: Findings, position: int) -> tuple[dict[str, str | None], int]:
        """Paths, by id, of named files deleted or hidden since the run pinned the index; and the log's position."""
        if not self._collections.is_live(store.collection):
            raise Canceled
        entries = changes_after(self._table, store.collection, position)
        named = _named_files(findings)
        # Reprocessing and edits are in the log too, so the file's record decides.
        changed = list({entry.change.file_id for entry in entries if entry.change.file_id in named})
        gone = {
            file_id: named[file_id] for file_id, file in zip(changed, store.by_ids(changed), strict=True) if not file
        }
        return gone, entries[-1].number if entries else position


def _named_files(findings: Findings) -> dict[str, str | None]:
    quotes = (
        *findings.evidence,
        *findings.chain,
        *findings.uncertain,
        *(findings.verdict.quotes if findings.verdict else ()),
    )
    quoted = {quote.file_id: quote.path for quote in quotes if quote.file_id}
    quoted |= {quote.replaced_by_id: quote.replaced_by for quote in quotes if quote.replaced_by_id}
    quoted |= {file_id: row["path"] for file_id, row in findings.rows.items()}
    quoted |= _amending(findings)
    quoted |= findings.outline.named if findings.outline else {}
    informing = dict.fromkeys(findings.understood.informed_by if findings.understood else ())
    return informing | quoted | {file_id: path for step in findings.steps for file_id, path in step.paths.items()}


def _amending(findings: Findings) -> dict[str, str | None]:
    """The files that give a value to a cell in another file's row."""
    cells = (cell for row in findings.rows.values() for cell in row.get("cells", {}).values() if cell)
    return {quote["file_id"]: quote["path"] for cell in cells for quote in cell["quotes"] if "file_id" in quote}


def _unamended(row: dict[str, Any], gone: dict[str, str | None]) -> dict[str, Any]:
    lost = (
        name
        for name, cell in row.get("cells", {}).items()
        if cell and any(one.get("file_id") in gone for one in cell["quotes"])
    )
    return row | {"cells": row["cells"] | blanks} if (blanks := dict.fromkeys(lost)) else row


def _without(findings: Findings, gone: dict[str, str | None]) -> Findings:
    def kept(quotes: list[Evidence]) -> list[Evidence]:
        unmarked = dict.fromkeys(("standing", "replaced_by", "replaced_by_id"))
        own = (quote for quote in quotes if quote.file_id not in gone)
        return [quote.model_copy(update=unmarked) if quote.replaced_by_id in gone else quote for quote in own]

    evidence = kept(findings.evidence)
    uncertain = [quote for quote in findings.uncertain if quote.file_id not in gone]
    rows = {file_id: _unamended(row, gone) for file_id, row in findings.rows.items() if file_id not in gone}
    counts = {"files_matched": len(rows or evidence), "files_uncertain": len(uncertain)}
    if outline := findings.outline and findings.outline.without(gone.keys()):
        counts["files_matched"] = len(outline.files)
    if outline and (seen := findings.coverage):
        counts |= {"files_in_scope": seen.files_in_scope - len(gone), "files_scored": seen.files_scored - len(gone)}
    paths = set(gone.values())
    understood, computed = findings.understood, findings.computed
    is_whole = computed and kept(computed.quotes) == computed.quotes
    is_informed = any(not gone.keys().isdisjoint(step.informed_by) for step in findings.steps)
    return findings.model_copy(
        update={
            # The other inputs of a calculation are no answer by themselves.
            "evidence": evidence if is_whole or not computed else [],
            "uncertain": uncertain,
            "rows": rows,
            "outline": outline,
            "computed": computed if is_whole else None,
            "declined": "" if is_informed else findings.declined,
            "verdict": findings.verdict and findings.verdict.without(gone.keys()),
            "understood": understood if understood and gone.keys().isdisjoint(understood.informed_by) else None,
            "chain": kept(findings.chain),
            "steps": [
                step.model_copy(
                    update={
                        "found": [path for path in step.found if path not in paths],
                        "paths": {file_id: path for file_id, path in step.paths.items() if file_id not in gone},
                    }
                )
                for step in findings.steps
                if step.origin not in gone and gone.keys().isdisjoint(step.informed_by)
            ],
            "coverage": findings.coverage and findings.coverage.model_copy(update=counts),
        }
    )


def _result(run: Run, request: Query, plan: Plan, findings: Findings, draft: Draft) -> dict[str, Any]:
    warnings = list(dict.fromkeys([*findings.warnings, *draft.warnings]))
    result = render(draft.parts, findings.evidence, with_sources=request.return_sources, also=findings.uncertain)
    short = draft.short_answer and shapes.ShortAnswer(
        text=draft.short_answer.text, source=key_of(draft.short_answer.quote, result["sources"])
    )
    confidence = draft.confidence and round(draft.confidence, 3)
    said: dict[str, Any] = {
        "writer": draft.writer,
        "warnings": warnings,
        "short_answer": short,
        "confidence": confidence,
        "language": plan.language,
    }
    if draft.claims is not None:
        said["claims"] = [claim.as_shape(key_of(q, result["sources"]) for q in claim.quotes) for claim in draft.claims]
    if computed := draft.computed or findings.computed:
        keys = [key_of(quote, result["sources"]) for quote in computed.quotes]
        said["computed"], result["rows_used"] = computed.as_shape(list(filter(None, keys))), computed.used
    if draft.headings:
        texts = re.split(r"(?:^|\n\n)## .*", result["answer"])[1:]
        said["sections"] = [
            shapes.Section.of(heading, text=text.strip()) for heading, text in zip(draft.headings, texts, strict=True)
        ]
    # A table whose cells are all empty has still been made.
    outcome = "answered" if findings.rows and not draft.is_unable else draft.outcome
    report = shapes.as_json(shapes.Report.of(findings, **said, outcome=outcome, yes_no=draft.yes_no))
    if MODES[run.mode].covers_every_file and request.return_sources:
        result["more_matches"] = [shapes.as_json(quote.as_source()) for quote in findings.evidence[MAX_SOURCES:]]
    listed = [*(result["sources"] or {}).values(), *result.get("more_matches", ())]
    files = {source["file_id"] for source in listed} | {quote.file_id for quote in draft.cited} | findings.rows.keys()
    files |= {file_id for step in findings.steps for file_id in (*step.paths, *step.informed_by)}
    files |= _amending(findings).keys()
    files |= {quote.replaced_by_id for quote in (*findings.evidence, *draft.cited)}
    files |= set(findings.understood.informed_by if findings.understood else ())
    # Each of a brief's files is in its counts.
    files |= set(findings.outline.files if findings.outline else ())
    # A model's words may rest on any passage that it was shown.
    files |= _named_files(findings).keys() if draft.writer == "model" else set()
    return result | {"format": RESULT_FORMAT, "report": report, "files": sorted(filter(None, files))}
