"""Writes a brief as Markdown. Every count is taken here, from the files that are left."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from citewell.research.answers.findings import NOT_FOUND, Claim, Draft, Findings
from citewell.research.answers.framing import unable
from citewell.research.answers.outline import Heading, Line, Outline, Part
from citewell.research.answers.wording import quoted
from citewell.research.modes.brief.prose import Prose
from citewell.research.plans.plan import Brief, Plan
from citewell.shapes import SectionKind, as_json
from citewell.text.escaping import in_markdown
from citewell.text.evidence import Evidence
from citewell.work.budget import Budget

if TYPE_CHECKING:
    from citewell.models.catalog import Models

_QUOTED, _QUOTED_APART, _SHOWN_TO_A_MODEL, _NAMED = 3, 12, 8, 6
_QUOTE_CHARS = 500

_Text = list[str | Evidence]


class _Section(NamedTuple):
    kind: SectionKind
    title: str
    blocks: Sequence[_Text]
    file_ids: Iterable[str] = ()


def write(plan: Plan, findings: Findings, models: "Models", budget: Budget) -> Draft:
    outline, brief = findings.outline, plan.ask
    assert outline
    assert isinstance(brief, Brief)
    if findings.declined:
        return unable(findings.declined)
    prose = Prose(plan, models, budget)
    parts = [part for part in outline.parts if part.lines or part.answer]
    gaps = list(_gaps(findings, outline, brief))
    if not parts:
        said = " ".join([findings.notes["lacking"] * (not outline.files), *gaps]).strip()
        is_whole = findings.coverage is None or findings.coverage.complete
        return Draft(parts=[f"{NOT_FOUND} {said}".strip()], writer="extractive") if is_whole else unable(said)

    themes = sorted((part for part in parts if part.kind == "theme"), key=lambda part: -len(part.lines))
    titles = prose.titles(themes, _own_titles(themes))
    sections = [_overview(outline, brief, dict(zip(titles, themes, strict=True)), parts)]
    sections += [_theme(title, part, len(outline.files), prose) for title, part in zip(titles, themes, strict=True)]
    compared = [line for part in parts if part.kind == "differing" for line in part.lines]
    for part in parts:
        if part.kind == "differing" and compared:
            sections.append(_comparison(compared, part.note, prose))
            compared = []
        elif section := _section(part, prose, has_themes=bool(themes)):
            sections.append(section)
    if gaps:
        sections.append(_Section("gaps", "Gaps", [_list([_plain(gap)] for gap in gaps)]))

    text: _Text = []
    for section in sections:
        text.append(f"\n\n## {_plain(section.title)}")
        text += [piece for block in section.blocks if block for piece in ("\n\n", *block)]
    headings = [Heading(kind=one.kind, title=one.title, file_ids=list(dict.fromkeys(one.file_ids))) for one in sections]
    claims = [*prose.claims, *(Claim.model_validate(claim) for part in parts for claim in part.claims)]
    is_by_a_model = prose.has_written or bool(claims)
    draft = Draft(parts=text, writer="model" if is_by_a_model else "extractive", warnings=prose.warnings)
    return draft.model_copy(update={"headings": headings, "claims": claims if is_by_a_model else None})


def keep(findings: Findings) -> dict[str, Any]:
    """A quote for each file that was sorted into themes, for exports and watches."""
    parts = findings.outline.parts if findings.outline else ()
    lines = (line for part in parts if part.kind in ("theme", "unthemed", "unsaid") for line in part.lines)
    return {"more_matches": [as_json(line.quote.as_source()) for line in lines]}


def _overview(outline: Outline, brief: Brief, themes: dict[str, Part], parts: list[Part]) -> _Section:
    files = list(outline.files.values())
    days = sorted(file.date for file in files if file.date)
    said = f"This brief covers {_files(len(files))}"
    if len(files) <= _NAMED:
        said += f": {_series([file.path for file in files])}"
    elif 2 * len(days) > len(files):
        said += f", dated {days[0]}" if days[0] == days[-1] else f", dated from {days[0]} to {days[-1]}"
    said += "."
    apart = sum(len(part.lines) for part in parts if part.kind == "unthemed")
    by = f"By {by}, t" if (by := brief.by or {"cause": "cause", "cure": "remedy"}.get(brief.seeks or "")) else "T"
    if themes:
        counts = _series([f"“{title}” ({len(part.lines):,})" for title, part in themes.items()])
        said += f" {by}here {'is 1 theme' if len(themes) == 1 else f'are {len(themes)} themes'}: {counts}."
        said += f" {_files(apart)} {'fits' if apart == 1 else 'fit'} no theme." if apart else ""
    elif apart:
        said += f" {by}hey have no theme in common."
    return _Section("summary", "Overview", [[_plain(said)]], outline.files)


def _own_titles(themes: list[Part]) -> list[str]:
    titles: list[str] = []
    for number, theme in enumerate(themes, 1):
        titles.append(next((title for title in theme.titles if title not in titles), f"Theme {number}"))
    return titles


def _theme(title: str, part: Part, total: int, prose: Prose) -> _Section:
    count = len(part.lines)
    said = f"{count:,} of {_files(total)} ({count / total:.0%})."
    distinct = list({line.quote.text: line for line in reversed(part.lines[: 5 * _SHOWN_TO_A_MODEL])}.values())[::-1]
    written = prose.on(
        f"In two or three sentences, what do these files say about “{title}”?", distinct[:_SHOWN_TO_A_MODEL]
    )
    lead = said if written else f"{said} {'The most typical' if count > _QUOTED else 'In their words'}:"
    body: _Text = written or _list(_said(line, with_path=True) for line in distinct[:_QUOTED])
    return _Section("theme", title, [[lead], body], _ids(part.lines))


def _comparison(lines: list[Line], note: str, prose: Prose) -> _Section:
    blocks: list[_Text] = [
        prose.on("In a few sentences, how do these files differ?", lines),
        [_plain(note)] if note else [],
    ]
    for label, own in groupby(lines, lambda line: line.label):
        items = ([f"{_plain(line.quote.path or '')}: ", *_said(line)] for line in own)
        blocks += [[f"### {_plain(_capital(label))}"], _list(items)]
    return _Section("comparison", "Point by point", blocks, _ids(lines))


def _section(part: Part, prose: Prose, *, has_themes: bool) -> _Section | None:
    lines = part.lines
    note: _Text = [_plain(part.note)] if part.note else []
    if part.kind == "answer":
        text = [in_markdown(piece) if isinstance(piece, str) else piece for piece in part.answer]
        cited = (piece.origin for piece in part.answer if isinstance(piece, Evidence))
        return _Section("summary", _capital(part.heading), [text], cited)
    first = lines[0].quote
    match part.kind:
        case "unthemed":
            more: _Text = [f"These are {_QUOTED_APART} of the {len(lines):,}."] if lines[_QUOTED_APART:] else []
            items = _list(_said(line, with_path=True) for line in lines[:_QUOTED_APART])
            title = "Files that fit no theme" if has_themes else "What each file says"
            return _Section("summary", title, [more, items], _ids(lines))
        case "summary":
            written = prose.on("Summarise this file, from its beginning to its end.", lines)
            title = " ".join(first.title.split()) or first.path or ""
            return _Section("summary", title, [written] if written else [note, _by_label(lines)], _ids(lines))
        case "timeline":
            several = len(set(_ids(lines))) > 1
            items = _list([f"**{line.label}**: ", *_said(line, with_path=several)] for line in lines)
            return _Section("timeline", "Timeline", [note, items], _ids(lines))
        case "alone":
            lead: _Text = [f"No counterpart to these was found. {_plain(part.note)}".strip()]
            return _Section("comparison", f"Only in {first.path}", [lead, _by_label(lines)], _ids(lines))
        case "alike":
            return _Section("comparison", "Worded alike", [note, _by_label(lines)], part.rests_on)
    return None


def _gaps(findings: Findings, outline: Outline, brief: Brief) -> Iterator[str]:
    yield from dict.fromkeys(part.note for part in outline.parts if part.kind == "gap")
    if paths := [line.quote.path or "" for part in outline.parts if part.kind == "unsaid" for line in part.lines]:
        named = _series(paths if len(paths) <= _NAMED else [*paths[:_NAMED], f"{len(paths) - _NAMED:,} more"])
        yield f"No {'cause' if brief.seeks == 'cause' else 'remedy'} was found in {named}."
    if findings.coverage and (count := findings.coverage.files_undated):
        yield f"Left out for having no date: {_files(count)}."
    if findings.coverage and (count := findings.coverage.files_unavailable):
        yield f"Left out for being unreadable, or still in processing: {_files(count)}."


def _by_label(lines: Sequence[Line]) -> _Text:
    """An item for each heading of the file."""
    items: list[_Text] = []
    for label, own in groupby(lines, lambda line: "" if line.label == line.quote.title else line.label):
        said = [_said(line) for line in own]
        items += [[f"**{_plain(label)}**:", *(piece for one in said for piece in (" ", *one))]] if label else said
    return _list(items)


def _said(line: Line, *, with_path: bool = False) -> _Text:
    quote = line.quote
    asides = ", ".join(filter(None, [quote.path if with_path else "", quote.standing_in_words * quote.is_out_of_force]))
    return [_plain(quoted(quote, _QUOTE_CHARS) + (f" ({asides})" if asides else "")), quote]


def _list(items: Iterable[_Text]) -> _Text:
    return [piece for number, item in enumerate(items) for piece in ("\n- " if number else "- ", *item)]


def _ids(lines: Iterable[Line]) -> list[str]:
    return [line.quote.origin for line in lines]


def _plain(text: str) -> str:
    return in_markdown(" ".join(text.split()))


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _files(count: int) -> str:
    return f"{count:,} file{'s' * (count != 1)}"


def _series(things: Sequence[str]) -> str:
    return f"{', '.join(things[:-1])} and {things[-1]}" if things[1:] else "".join(things)
