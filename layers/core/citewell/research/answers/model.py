"""An answer written by the chat model, with every citation checked against what the model was shown."""

import re
from itertools import accumulate, pairwise

from citewell.errors import ModelError
from citewell.models.catalog import Models
from citewell.models.prompting import as_data, fence, instructions, pack, with_context
from citewell.research.answers.findings import NOT_FOUND, Draft, Findings
from citewell.research.answers.markers import Stretch, stretches
from citewell.research.answers.support import Checker
from citewell.text.evidence import Evidence
from citewell.text.sentences import Span, sentence_spans
from citewell.text.words import key_terms
from citewell.work.budget import Budget

_INSTRUCTIONS = instructions(__file__, "answer.txt")
_MAX_PASSAGES = 30
_MAX_SENTENCES = 200
_MAX_NAMED_SENTENCES = 5
_SOURCES_TRIED = 2
UNVERIFIED = "(not verified against the files)"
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
    draft = _checked(reply, sources, Checker(question, models, budget))
    if flagged := sorted({passage.path or passage.origin for passage in found if passage.flagged}):
        draft.warnings.append(
            f"Passages that the injection scan flagged were kept from the model: {', '.join(flagged)}."
        )
    return draft


def _checked(reply: str, sources: list[Evidence], checker: Checker) -> Draft:
    shown = as_data("\n".join(source.text for source in sources))
    pieces = stretches(reply, shown)
    prose = "".join(piece.text for piece in pieces)
    # A document may itself say "I don't know".
    phrases = (_DECLINES.search(prose[start:end]) for start, end in sentence_spans(prose))
    declines = [phrase is not None and phrase[0] not in shown for phrase in phrases]
    if _SAYS_NOT_FOUND.match(prose) or (declines and all(declines)):
        return Draft(parts=[NOT_FOUND], writer="model")
    draft = _cite(pieces, sources, checker)
    if draft.cited and declines:
        return draft
    if any(declines) or "NOT_FOUND" in prose:
        return Draft(parts=[NOT_FOUND], writer="model")
    raise ModelError("The reply of OPENAI_MODEL had no citation that its sources support.")


def _cite(pieces: list[Stretch], shown: list[Evidence], checker: Checker) -> Draft:
    """A sentence that its citations do not support is removed. One that has none, such as a sum, is marked."""
    sources = dict(enumerate(shown, 1))
    prose = "".join(piece.text for piece in pieces)
    spans = sentence_spans(prose)
    if len(spans) > _MAX_SENTENCES:
        raise ModelError(f"The reply of OPENAI_MODEL has more than {_MAX_SENTENCES} sentences, too many to check.")
    cites: dict[Span, list[int]] = {span: [] for span in spans}
    for piece, position in zip(pieces, accumulate(len(piece.text) for piece in pieces), strict=True):
        # A marker after the full stop belongs to the sentence before it.
        cites.get(max((span for span in spans if span[0] < position), default=min(spans, default=(0, 0))), []).extend(
            piece.numbers
        )
    draft = Draft(parts=[], writer="model")
    if not any(number in sources for numbers in cites.values() for number in numbers):
        return draft

    removed: list[str] = []
    for (_, gap), (start, end) in pairwise([(0, 0), *spans]):
        sentence, numbers = prose[start:end], cites[start, end]
        lead = prose[gap:start] if draft.parts else ""
        if not numbers and (sentence.endswith(":") or _DECLINES.search(sentence) or not key_terms(sentence)):
            draft.parts.append(lead + sentence)
        elif quotes := _support(sentence, [sources[n] for n in dict.fromkeys(numbers) if n in sources], shown, checker):
            words = sentence.rstrip(".!?。")
            draft.parts += [lead + words, *quotes, sentence[len(words) :]]
        elif numbers:
            removed.append(sentence)
        else:
            draft.parts.append(f"{lead}{sentence} {UNVERIFIED}")
    draft.parts = [part for part in draft.parts if part != ""]

    if unknown := sum(number not in sources for piece in pieces for number in piece.numbers):
        draft.warnings.append(f"Dropped {unknown} citation(s) of sources that the model was not shown.")
    for sentence in removed[:_MAX_NAMED_SENTENCES]:
        draft.warnings.append(f'Removed a sentence that its citation does not support: "{as_data(sentence)[:200]}"')
    if more := len(removed[_MAX_NAMED_SENTENCES:]):
        draft.warnings.append(f"Removed {more} more unsupported sentence(s).")
    draft.warnings += checker.warnings
    return draft


def _support(sentence: str, cited: list[Evidence], shown: list[Evidence], checker: Checker) -> list[Evidence]:
    """A model may leave out a source's number, or give the wrong one. Then the likeliest others are tried."""
    if cited and (quotes := checker.support(sentence, cited)):
        return quotes
    wanted = set(key_terms(sentence))
    shared = {source: len(wanted.intersection(key_terms(source.in_context))) for source in shown if source not in cited}
    likeliest = sorted((one for one in shared if 2 * shared[one] > len(wanted)), key=lambda one: -shared[one])
    return next(filter(None, (checker.support(sentence, [source]) for source in likeliest[:_SOURCES_TRIED])), [])
