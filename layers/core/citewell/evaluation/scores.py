"""The measures. docs/evaluating.md defines each."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, median

from pydantic import BaseModel

from citewell.client.citations import answer_parts
from citewell.evaluation.calibration import Band, calibration_error, reliability
from citewell.evaluation.questions import Question
from citewell.shapes import Answer, Source

_ARTICLES = {"a", "an", "the"}
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=\w)|\n")
_STEM_CHARS = 5


class Outcome(BaseModel):
    """What one system gave for one question."""

    id: str
    query: str
    expected: list[str] | None
    ranked: list[str] = []
    cited: list[str] = []
    answer: str | None = None
    writer: str | None = None
    warnings: list[str] = []
    answer_match: bool | None = None
    quote_match: bool | None = None
    first_quote_match: bool | None = None
    page_match: bool | None = None
    short_answer: str | None = None
    short_answer_f1: float | None = None
    confidence: float | None = None
    is_right: bool | None = None
    supported: list[bool] = []
    exact: list[bool] = []
    seconds: float
    input_tokens: int | None = None
    output_tokens: int | None = None
    error: str | None = None


class Scores(BaseModel):
    """Shares are percentages. A measure is None when no question has the label that it needs."""

    recall_at_5: float | None
    right_file_first: float | None
    right_page_in_5: float | None
    set_f1: float | None
    short_answer_f1: float | None
    answer_match: float | None
    quote_match: float | None
    first_quote_match: float | None
    citation_support: float | None
    exact_quotes: float | None
    not_found_answerable: float | None
    not_found_unanswerable: float | None
    calibration_error: float | None
    reliability: list[Band]
    median_seconds: float
    p95_seconds: float
    input_tokens: int | None
    output_tokens: int | None


class Report(BaseModel):
    collection: str
    mode: str
    writer: str
    files: int
    questions: int
    citewell: Scores
    bm25: Scores
    bm25_cut_off: int
    """How many files BM25 lists for its set F1: the number that suits it best on these questions."""
    outcomes: list[Outcome]


def judge(question: Question, answer: Answer, seconds: float, texts: Mapping[str, str]) -> Outcome:
    sources = list((answer.sources or {}).values())
    cited = [source for source in sources if source.is_cited]
    parts = answer_parts(answer)
    prose = "".join(part for part in parts if isinstance(part, str))
    outcome = Outcome(
        id=question.id,
        query=question.query,
        expected=question.paths,
        ranked=_paths(sources),
        cited=_paths(cited),
        answer=answer.answer,
        writer=answer.report.writer if answer.report else None,
        warnings=answer.report.warnings if answer.report else [],
        supported=[_is_supported(claim, quotes) for claim, quotes in _claims(parts)],
        exact=[_is_exact(source, texts[source.path]) for source in cited if source.path and source.path in texts],
        seconds=seconds,
        input_tokens=answer.usage and answer.usage.input_tokens,
        output_tokens=answer.usage and answer.usage.output_tokens,
    )
    if answer.report:
        outcome.short_answer = answer.report.short_answer.text if answer.report.short_answer else None
        outcome.confidence = answer.report.confidence
    if question.pages and question.paths:
        places = ((source.path, source.evidence.location.page) for source in sources[:5])
        outcome.page_match = any(path in question.paths and page in question.pages for path, page in places)
    if question.answers:
        outcome.first_quote_match = any(says(s.evidence.text, one) for s in cited[:1] for one in question.answers)
        if not question.is_phrase:
            outcome.short_answer_f1 = max(word_f1(outcome.short_answer or "", one) for one in question.answers)
        outcome.answer_match = bool(cited) and any(says(prose, expected) for expected in question.answers)
        outcome.quote_match = any(says(s.evidence.text, expected) for s in cited for expected in question.answers)
    outcome.is_right = _is_right(question, outcome)
    return outcome


def unanswered(question: Question, seconds: float, error: str) -> Outcome:
    """A question whose run failed misses every measure that it has a label for."""
    missed = False if question.answers else None
    return Outcome(
        id=question.id,
        query=question.query,
        expected=question.paths,
        answer_match=missed,
        quote_match=missed,
        first_quote_match=missed,
        page_match=False if question.pages else None,
        short_answer_f1=0 if question.answers and not question.is_phrase else None,
        seconds=seconds,
        error=error,
    )


def _is_right(question: Question, outcome: Outcome) -> bool:
    """By the most exact label that the question has."""
    if question.paths == [] or not outcome.cited:
        return question.paths == [] and not outcome.cited
    if outcome.short_answer and outcome.short_answer_f1 is not None:
        return is_same_answer(outcome.short_answer, question.answers)
    return bool(outcome.quote_match) if question.answers else outcome.cited[0] in (question.paths or ())


def is_same_answer(given: str, expected: Sequence[str]) -> bool:
    return any(word_f1(given, one) >= 0.5 or says(given, one) for one in expected)


def word_f1(given: str, expected: str) -> float:
    """As SQuAD has it: over words, without case, punctuation and articles."""
    bare = (re.sub(r"[^\w\s]", "", text) for text in (given, expected))
    ours, theirs = (Counter(word for word in _words(text) if word not in _ARTICLES) for text in bare)
    return 2 * (ours & theirs).total() / max(ours.total() + theirs.total(), 1)


def _paths(sources: Iterable[Source]) -> list[str]:
    return list(dict.fromkeys(source.path for source in sources if source.path))


def _words(text: str) -> list[str]:
    """Scripts without spaces count a character as a word."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return re.findall(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+", folded)


def says(text: str, expected: str) -> bool:
    """Whole words in order, whatever the letter case, punctuation and articles."""
    wanted, words = ([word for word in _words(one) if word not in _ARTICLES] for one in (expected, text))
    # "No" is somewhere in most texts, so it must come first.
    if wanted in (["yes"], ["no"]):
        return words[:1] == wanted
    return bool(wanted) and f" {' '.join(wanted)} " in f" {' '.join(words)} "


def _claims(parts: Sequence[str | Source]) -> list[tuple[str, list[Source]]]:
    """Each sentence that ends in markers, with their sources."""
    claims: list[tuple[str, list[Source]]] = []
    claim = None
    for part in parts:
        if isinstance(part, str):
            claim = next((piece for piece in reversed(_SENTENCE_END.split(part)) if _words(piece)), claim)
        elif claim is not None or not claims:
            claims.append((claim or "", [part]))
            claim = None
        else:
            claims[-1][1].append(part)
    return claims


def _is_supported(claim: str, sources: Sequence[Source]) -> bool:
    """Most of the claim's longer words and numbers are in what it cites. A file's path counts, as answers name it."""

    def terms(text: str) -> set[str]:
        return {
            w[:_STEM_CHARS] if w.isalpha() else w
            for w in _words(text)
            if len(w) > 3 or not (w.isalpha() and w.isascii())
        }

    wanted = terms(claim)
    shown = terms(" ".join(f"{source.path} {source.evidence.text}" for source in sources))
    return 2 * len(wanted & shown) >= len(wanted)


def _is_exact(source: Source, text: str) -> bool:
    place = source.evidence.location
    return text[place.char_start : place.char_end] == source.evidence.text


def summarize(outcomes: Sequence[Outcome]) -> Scores:
    labelled = [(outcome, set(outcome.expected)) for outcome in outcomes if outcome.expected]
    seconds = sorted(outcome.seconds for outcome in outcomes)
    judged = [(one.confidence, bool(one.is_right)) for one in outcomes if one.confidence is not None]
    bands = reliability(judged)
    return Scores(
        recall_at_5=_share(len(wanted.intersection(one.ranked[:5])) / len(wanted) for one, wanted in labelled),
        right_file_first=_share(not wanted.isdisjoint(one.ranked[:1]) for one, wanted in labelled),
        right_page_in_5=_share(one.page_match for one in outcomes),
        short_answer_f1=_share(one.short_answer_f1 for one in outcomes),
        first_quote_match=_share(one.first_quote_match for one in outcomes),
        calibration_error=calibration_error(bands),
        reliability=bands,
        set_f1=_share(2 * len(wanted & set(one.cited)) / (len(wanted) + len(one.cited)) for one, wanted in labelled),
        answer_match=_share(one.answer_match for one in outcomes),
        quote_match=_share(one.quote_match for one in outcomes),
        citation_support=_share(supported for one in outcomes for supported in one.supported),
        exact_quotes=_share(exact for one in outcomes for exact in one.exact),
        not_found_answerable=_share(not (one.cited or one.error) for one in outcomes if one.expected != []),
        not_found_unanswerable=_share(not (one.cited or one.error) for one in outcomes if one.expected == []),
        median_seconds=round(median(seconds), 4),
        p95_seconds=round(seconds[math.ceil(0.95 * len(seconds)) - 1], 4),
        input_tokens=_total(one.input_tokens for one in outcomes),
        output_tokens=_total(one.output_tokens for one in outcomes),
    )


def _share(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(100 * fmean(known), 1) if known else None


def _total(values: Iterable[int | None]) -> int | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None
