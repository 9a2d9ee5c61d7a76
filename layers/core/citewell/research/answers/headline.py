"""What may stand above a model's answer. It is taken from the answer itself, so the two cannot disagree."""

import re

from citewell.research.answers.claims import Sentence
from citewell.research.answers.comparing import compares
from citewell.research.answers.findings import Statement
from citewell.research.answers.reversals import NEGATION
from citewell.research.answers.shown import meaning, regular
from citewell.research.answers.support import Checker, Standing, bare
from citewell.text.folding import plain
from citewell.text.language import is_english
from citewell.text.particulars import Particulars

_YES_OR_NO = re.compile(
    r"\W*(?:(?P<yes>yes|ja|oui|s[íì]|sim|да|是的?|はい)|no|nein|nee|non|não|нет|不是|否|いいえ)[*_]*(?:\s?[.,:;!—–。，]|\s-|$)",
    re.IGNORECASE,
)
_RESTATES_FROM, _SPEAKS_OF_FROM = 0.99, 0.6


def yes_or_no(text: str) -> bool | None:
    found = _YES_OR_NO.match(text)
    return bool(found["yes"]) if found else None


def is_only_yes_or_no(text: str) -> bool:
    found = _YES_OR_NO.match(text)
    return bool(found and not plain(text[found.end() :]))


def settle_yes_or_no(sentences: list[Sentence], checker: Checker, read: bool | None) -> bool | None:
    """A "yes" stands or falls with the reason given for it. `read` is what the built-in reader makes of the question.

    Without a "yes" or "no", a reason that restates the question gives one.
    """
    first = sentences[0]
    said, is_alone = yes_or_no(first.text), is_only_yes_or_no(first.text)
    reason = next((one for one in sentences[is_alone:] if one.is_claim), None)
    if reason is None and is_alone:
        return _settle_by_the_reader(first, checker, said, read)
    if reason is None:
        return None
    restated = _restated(checker, reason)
    if said is None:
        return restated if reason.is_checked and read in (None, restated) else None
    if is_alone:
        first.is_claim, first.standing, first.quotes = True, reason.standing, reason.quotes
    if reason.is_checked and restated not in (None, said):
        first.standing = Standing.REFUTED if is_alone else Standing.DOUBTED
    elif reason.is_checked and restated is None and read != said and not _gives_grounds(checker, sentences, said, read):
        first.standing = Standing.DOUBTED
    return said if first.is_checked else None


def _settle_by_the_reader(word: Sentence, checker: Checker, said: bool | None, read: bool | None) -> bool | None:
    word.is_claim, word.quotes = True, word.cited or checker.shown.likeliest(checker.question)[:1]
    word.standing = Standing.SUPPORTED if word.quotes and read == said else Standing.DOUBTED
    return said if word.is_checked else None


def _share(question: str, known: set[str]) -> float:
    asked = meaning(question)
    return len(asked & known) / max(len(asked), 1)


def _restated(checker: Checker, reason: Sentence) -> bool | None:
    """What a sentence that has all of the question's own words says to it."""
    claim, question = bare(reason.text), checker.question
    subject = {term for file in checker.shown.files_of(reason.quotes) for term in file.subject}
    is_plain = not (NEGATION.search(question) or compares(question) or re.search(r"\b(?:or|only|all)\b", question))
    if not (is_plain and is_english(question)) or _share(question, meaning(claim) | subject) < _RESTATES_FROM:
        return None
    asked = meaning(question) - subject
    own = [part for part in re.split(r"[,;]|\b(?:but|and|unless|if|only)\b", claim) if asked & meaning(part)]
    denials = {bool(NEGATION.search(part)) for part in own}
    is_hedged = re.search(r"\b(?:only|unless|except|until|before|after)\b", f"{claim} {question}")
    return not denials.pop() if len(denials) == 1 and not is_hedged else None


def _gives_grounds(checker: Checker, sentences: list[Sentence], said: bool, read: bool | None) -> bool:
    """The checked sentences speak of what was asked, and the reader does not say otherwise."""
    checked = [one for one in sentences if one.is_checked]
    if not is_english(checker.question):
        return True
    quotes = [quote for one in checked for quote in one.quotes]
    known = meaning(" ".join([*(one.text for one in checked), *(quote.in_context for quote in quotes)]))
    subject = {term for file in checker.shown.files_of(quotes) for term in file.subject}
    own = " ".join(word for word in checker.question.split() if not meaning(word) <= subject) or checker.question
    # A "no" may rest on something else being so, in other words than the question's.
    return read is None and _share(own, known) >= (_SPEAKS_OF_FROM if said else _SPEAKS_OF_FROM / 2)


def bears_out(sentences: list[Sentence], lead: Statement, question: str) -> bool:
    """The reader's short answer is what the first sentence answers, and it answers nothing else."""
    first = next(one for one in sentences if one.is_claim)
    claim, words = bare(first.text), regular(lead.words)
    if not first.is_checked or any(one.is_computed for one in sentences) or compares(claim) or NEGATION.search(claim):
        return False
    if f" {plain(words)} " not in f" {plain(claim)} " or not any(map(lead.quote.overlaps, first.quotes)):
        return False
    short, asked = Particulars(f"Is {words}"), Particulars(regular(question))
    kinds = {one.kind for one in short.all} or {"number", "duration", "date", "code"}
    # In a list, the first item is no answer by itself.
    texts = [bare(one.text) for one in sentences if one is first or (one.is_claim and "\n" in first.gap)]
    return not any(
        one.kind in kinds and not short.has(one, text) and not asked.has(one, text)
        for text in texts
        for one in Particulars(text).all
    )
