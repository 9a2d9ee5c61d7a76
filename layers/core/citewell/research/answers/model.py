"""An answer written by the chat model, with every sentence checked against what the model was shown."""

import re

from citewell.errors import ModelError
from citewell.models.catalog import Models
from citewell.models.prompting import as_data, fence, instructions, pack, with_context
from citewell.research.answers.claims import Sentence, check, doubt_what_spans_rows, sentences_of
from citewell.research.answers.findings import NOT_FOUND, Claim, Draft, Findings
from citewell.research.answers.framing import led_by
from citewell.research.answers.headline import bears_out, is_only_yes_or_no, settle_yes_or_no, yes_or_no
from citewell.research.answers.markers import stretches
from citewell.research.answers.second_look import look_again
from citewell.research.answers.shown import Shown, meaning
from citewell.research.answers.support import Checker
from citewell.text.evidence import Evidence
from citewell.text.language import is_english
from citewell.work.budget import Budget

_INSTRUCTIONS = instructions(__file__, "answer.txt")
_MAX_PASSAGES = 80
_MAX_NAMED_SENTENCES = 5
UNVERIFIED = "(not verified against the files)"
_NOTHING_LEFT = (
    "I could not work this out: the files do not bear out what the language model wrote. "
    "Read the closest passages, or ask for one fact at a time."
)
_ENDING = re.compile(r"[.!?。:]{0,3}[*_]{0,2}$")
_SAYS_NOT_FOUND = re.compile(r"\W*(?:answer\W+)?(?:NOT_FOUND|not.found\W*(?:$|(?<=:) |in the))", re.IGNORECASE)
_DECLINES = re.compile(
    r"(?:\b(?:the|these|provided|given|available)\s+)(?:sources?|files|documents?|passages?|context|evidence)"
    r"(?: provided| given)? (?:(?:do|does)(?: not|n['’]t)|contains? no|gives? no)\b[\w ]{0,20}"
    r"\b(?:answer|say|mention|state|specify|information|details)"
    r"|\bthere is no (?:information|mention)\b.{0,200}\bin the (?:\w+ )?(?:sources?|files|documents?|context)"
    r"|\bI (?:do not|don['’]t|cannot|can['’]t|could not|couldn['’]t) (?:know|answer|find|determine)"
    r"|\bI (?:do not|don['’]t) have (?:\w+ ){0,2}(?:information|answer)",
    re.IGNORECASE,
)
_GOES_ON = re.compile(r"[,;] (?:but|however|although|though|only)\b", re.IGNORECASE)


def write(
    question: str, findings: Findings, models: Models, budget: Budget, *, wishes: str = "", is_yes_no: bool = False
) -> Draft:
    """Raises `ModelError` or `Unavailable` when the model gives no reply, or one that is not about its sources."""
    chat = models.chat()
    if chat is None:
        raise ModelError("No chat model is set up: set OPENAI_MODEL.")
    found = [*findings.chain, *findings.evidence][:_MAX_PASSAGES]
    if not found:
        return Draft(parts=[NOT_FOUND], writer="model")
    asked = fence("question", f"{question} {wishes}".strip())
    sources = _file_by_file(pack(found, chat.room(_INSTRUCTIONS, asked)))
    if not sources:
        if all(passage.flagged for passage in found):
            raise ModelError("The injection scan flagged every passage found, so none was sent to the model.")
        raise ModelError(f"No passage fits the prompt beside the question: raise {chat.window_setting}.")
    fenced = (fence("source", with_context(source), f"[[SRC:{n:04}]]") for n, source in enumerate(sources, 1))
    reply = chat.complete(_INSTRUCTIONS, "".join([*fenced, asked]), budget)

    shown = as_data("\n".join(source.text for source in sources))
    pieces = stretches(reply, shown)
    sentences = sentences_of(pieces, sources)
    checker = Checker(question, Shown(sources), models, budget, findings.unmatched)
    if _declines(sentences, shown, checker, is_yes_no):
        draft = Draft(parts=[NOT_FOUND], writer="model")
    else:
        if findings.has_whole_tables is False:
            doubt_what_spans_rows(sentences, question)
        look_again(sentences, checker, chat)
        draft = _headed(sentences, checker, findings, is_yes_no)
    if unknown := sum(not 0 < number <= len(sources) for piece in pieces for number in piece.numbers):
        draft.warnings.insert(0, f"Dropped {unknown} citation(s) of sources that the model was not shown.")
    if flagged := sorted({passage.path or passage.origin for passage in found if passage.flagged}):
        draft.warnings.append(
            f"Passages that the injection scan flagged were kept from the model: {', '.join(flagged)}."
        )
    draft.warnings += checker.warnings
    return draft


def _file_by_file(passages: list[Evidence]) -> list[Evidence]:
    """The best file first, and each file's passages in their own order."""
    origins = list(dict.fromkeys(passage.origin for passage in passages))
    return sorted(passages, key=lambda passage: (origins.index(passage.origin), passage.start))


def _declines(sentences: list[Sentence], shown: str, checker: Checker, is_yes_no: bool) -> bool:
    """Checks the sentences, and tells whether all that the model has to say is that the files do not answer."""
    prose = " ".join(sentence.text for sentence in sentences)
    if _SAYS_NOT_FOUND.match(prose):
        return True
    says_so = "NOT_FOUND" in prose
    for sentence in sentences:
        # A document may itself say "I don't know".
        declines = (phrase := _DECLINES.search(sentence.text)) is not None and phrase[0] not in shown
        says_so |= declines
        is_empty = not meaning(sentence.text) or is_only_yes_or_no(sentence.text) or "NOT_FOUND" in sentence.text
        sentence.is_claim = not (is_empty or (declines and not _GOES_ON.search(sentence.text)))
    check(sentences, checker)
    claims = [sentence for sentence in sentences if sentence.is_claim]
    if says_so:
        return not any(one.is_checked or one.cited for one in claims)
    is_a_word = is_yes_no and bool(sentences) and is_only_yes_or_no(sentences[0].text)
    if not (is_a_word or any(one.cited or one.quotes or one.is_removed for one in claims)):
        raise ModelError(
            "The reply of OPENAI_MODEL had no citation, and is not about the passages that it was shown. "
            "Check that it names a model that follows instructions, with room for OPENAI_MAX_CONTEXT tokens."
        )
    return False


def _headed(sentences: list[Sentence], checker: Checker, findings: Findings, is_yes_no: bool) -> Draft:
    verdict = findings.verdict
    is_said = yes_or_no(sentences[0].text) is not None
    yes_no = settle_yes_or_no(sentences, checker, verdict.yes_no if verdict else None) if is_yes_no or is_said else None
    draft = _draft(sentences)
    if draft.is_unable or (verdict and verdict.is_ruled_out):
        return draft
    if yes_no is not None and (is_yes_no or not is_english(checker.question)):
        draft.yes_no = yes_no
        draft.parts[:0] = [] if is_said else ["Yes" if yes_no else "No", draft.cited[0], "\n\n"]
    elif verdict and verdict.lead and verdict.lead.words and bears_out(sentences, verdict.lead, checker.question):
        return led_by(verdict.lead.words, verdict.lead.quote.origin, draft)
    return draft


def _draft(sentences: list[Sentence]) -> Draft:
    claims: list[Claim] = []
    parts: list[str | Evidence] = []
    gap = ""
    for sentence in sentences:
        # A paragraph still starts where its first sentence was removed.
        gap = max(gap, sentence.gap, key=lambda space: (space.count("\n"), len(space))) if parts else ""
        if sentence.is_removed or (not sentence.is_claim and "NOT_FOUND" in sentence.text):
            continue
        words = _ENDING.sub("", sentence.text, 1)
        quotes, mark = (sentence.quotes, "") if sentence.is_claim else ([], "")
        if sentence.is_claim:
            status = "unverified" if not sentence.is_checked else "computed" if sentence.is_computed else "supported"
            claims.append(Claim(text=sentence.text, status=status, quotes=quotes))
            mark = "" if sentence.is_checked else f" {UNVERIFIED}"
        parts += [gap + words, *quotes, mark + sentence.text[len(words) :]]
        gap = ""
    removed = [sentence.text for sentence in sentences if sentence.is_removed]
    warnings = [
        f'Removed a sentence that the files do not bear out: "{as_data(sentence)[:200]}"'
        for sentence in removed[:_MAX_NAMED_SENTENCES]
    ]
    if more := len(removed[_MAX_NAMED_SENTENCES:]):
        warnings.append(f"Removed {more} more such sentence(s).")
    draft = Draft(parts=[part for part in parts if part != ""], writer="model", warnings=warnings, claims=claims)
    if not draft.cited:
        draft.parts, draft.is_unable = [*draft.parts, f"\n\n{_NOTHING_LEFT}"] if claims else [_NOTHING_LEFT], True
    elif removed:
        count = "One sentence" if len(removed) == 1 else f"{len(removed)} sentences"
        draft.parts.append(
            f"\n\n({count} that the files do not bear out {'was' if len(removed) == 1 else 'were'} removed.)"
        )
    return draft
