"""An answer written by the chat model, with every citation checked against what the model was shown."""

import re
from collections.abc import Sequence
from functools import partial

from citewell.errors import ModelError
from citewell.models.catalog import Models
from citewell.models.prompting import as_data, fence, instructions, pack, with_context
from citewell.research.answers.findings import NOT_FOUND, Draft, Findings
from citewell.research.answers.markers import Stretch, stretches
from citewell.research.answers.support import Checker
from citewell.text.sentences import sentence_spans
from citewell.work.budget import Budget

_INSTRUCTIONS = instructions(__file__, "answer.txt")
_MAX_PASSAGES = 30
_MAX_NAMED_SENTENCES = 5
_SAYS_NOT_FOUND = re.compile(r"\W*(?:answer\W+)?(?:NOT_FOUND|not.found\W*(?:$|(?<=:) |in the))", re.IGNORECASE)
_DECLINES = re.compile(
    r"(?:\b(?:the|these|provided|given|available)\s+)(?:sources?|files|documents?|passages?|context|evidence)"
    r"(?: provided| given)? (?:(?:do|does)(?: not|n['’]t)|contains? no|gives? no)\b[\w ]{0,20}"
    r"\b(?:answer|say|mention|state|specify|information|details)"
    r"|\bthere is no (?:information|mention)\b.{0,200}\bin the (?:\w+ )?(?:sources?|files|documents?|context)"
    r"|\bI (?:do not|don['’]t|cannot|can['’]t|could not|couldn['’]t) (?:know|answer|find|determine)",
    re.IGNORECASE,
)


def write(question: str, findings: Findings, models: Models, budget: Budget) -> Draft:
    """Raises `ModelError` or `Unavailable` when the model gives no answer that its sources bear out."""
    chat = models.chat()
    if chat is None:
        raise ModelError("No chat model is set up: set OPENAI_MODEL.")
    found = [*findings.chain, *findings.evidence][:_MAX_PASSAGES]
    if not found:
        return Draft(parts=[NOT_FOUND], writer="model")
    asked = fence("question", question)
    sources = pack(found, chat.room(_INSTRUCTIONS, asked))
    if not sources:
        if all(passage.flagged for passage in found):
            raise ModelError("The injection scan flagged every passage found, so none was sent to the model.")
        raise ModelError(f"No passage fits the prompt beside the question: raise {chat.window_setting}.")
    fenced = (fence("source", with_context(source), f"[[SRC:{n:04}]]") for n, source in enumerate(sources, 1))
    reply = chat.complete(_INSTRUCTIONS, "".join([*fenced, asked]), budget)
    draft = _checked(reply, Checker(question, sources, partial(_similarity, models, budget)))
    if flagged := sorted({passage.path or passage.origin for passage in found if passage.flagged}):
        draft.warnings.append(
            f"Passages that the injection scan flagged were kept from the model: {', '.join(flagged)}."
        )
    return draft


def _similarity(models: Models, budget: Budget, claim: str, texts: Sequence[str]) -> list[float]:
    vectors = models.local_embedder.embed([claim, *texts], budget)
    return [float(cosine) for cosine in vectors[1:] @ vectors[0]]


def _checked(reply: str, checker: Checker) -> Draft:
    shown = as_data("\n".join(source.text for source in checker.shown))
    pieces = stretches(reply, shown)
    prose = "".join(piece.text for piece in pieces)
    # A document may itself say "I don't know".
    phrases = (_DECLINES.search(prose[start:end]) for start, end in sentence_spans(prose))
    declines = [phrase is not None and phrase[0] not in shown for phrase in phrases]
    if _SAYS_NOT_FOUND.match(prose) or (declines and all(declines)):
        return Draft(parts=[NOT_FOUND], writer="model")
    draft = _cite(pieces, checker)
    if draft.cited and declines:
        return draft
    if any(declines) or "NOT_FOUND" in prose:
        return Draft(parts=[NOT_FOUND], writer="model")
    raise ModelError("The reply of OPENAI_MODEL had no citation that its sources support.")


def _cite(pieces: list[Stretch], checker: Checker) -> Draft:
    sources = dict(enumerate(checker.shown, 1))
    prose = "".join(piece.text for piece in pieces)
    sentences = sentence_spans(prose) or [(0, 0)]
    placed: list[tuple[Stretch, tuple[int, int]]] = []
    position = 0
    for piece in pieces:
        position += len(piece.text)
        # A marker after the full stop belongs to the sentence before it.
        placed.append((piece, next((span for span in reversed(sentences) if span[0] < position), sentences[0])))

    draft = Draft(parts=[], writer="model")
    unsupported: list[str] = []
    for piece, span in placed:
        claim = prose[span[0] : span[1]]
        beside = [sources[n] for other, at in placed if at == span for n in other.numbers if n in sources]
        draft.parts.append(piece.text)
        for source in (sources[n] for n in dict.fromkeys(piece.numbers) if n in sources):
            if quote := checker.supporting_part(claim, source, beside):
                draft.parts.append(quote)
            elif claim not in unsupported:
                unsupported.append(claim)
    draft.parts = [part for part in draft.parts if part != ""]

    if unknown := sum(number not in sources for piece in pieces for number in piece.numbers):
        draft.warnings.append(f"Dropped {unknown} citation(s) of sources that the model was not shown.")
    for claim in unsupported[:_MAX_NAMED_SENTENCES]:
        draft.warnings.append(f'Dropped a citation whose quote does not support the sentence "{as_data(claim)[:200]}"')
    if more := len(unsupported[_MAX_NAMED_SENTENCES:]):
        draft.warnings.append(f"Dropped unsupported citations from {more} more sentence(s).")
    return draft
