"""What a "find every…" question asks for: a kind of file, periods, words to have, and topics to be about."""

import re
from datetime import date
from typing import Any, NamedTuple

from citewell.research.plans.topics import (
    RELATION,
    Topic,
    is_filler,
    kind_and_topics,
    names_files,
    pattern,
    tells_of_an_event,
    topics_in,
    without_request,
)
from citewell.text.dates import dates_in
from citewell.text.forms import small_words
from citewell.text.language import ENGLISH, language_of
from citewell.text.periods import Period, periods_in
from citewell.text.words import terms


class Mention(NamedTuple):
    """A file meets it by having any one of the phrases, or when it is `negated`, none."""

    phrases: tuple[str, ...]
    """One in quotation marks is to be found just so."""
    negated: bool = False


class Selection(NamedTuple):
    """With no condition at all, it asks for every file."""

    query: str
    """The question without its periods."""
    filter: dict[str, Any] | None = None
    mentions: tuple[Mention, ...] = ()
    topics: tuple[Topic, ...] = ()
    """A file must be about one of those that are not `negated`, and about none of the others."""
    is_either: bool = False
    """Having the words is enough, and so is being about a topic."""
    declined: str = ""
    """Why no count can be given, in words for the answer."""
    is_readable: bool = True
    """A language model could judge it, even if it is `declined`."""
    kind: str = ""
    """The noun that it calls the files by, in the singular: "outage". Empty for one that any file answers to."""
    is_fiscal: bool = False
    """Then `filter` has the days of the calendar year, and the real ones may differ by months."""

    @property
    def terms(self) -> list[str]:
        """Its exact conditions, as sentences for the answer."""
        said = [f"A file counts only if its own date is {_in_words(self.filter)}."] if self.filter else []
        if self.is_fiscal:
            said = [
                "Fiscal years differ, so a file near that period counts only if it opens by naming it.",
                "To go by dates, name the first and last day.",
            ]
        if self.mentions:
            has = " and ".join(
                f"{'lacks' if negated else 'has'} "
                + (" and " if negated else " or ").join("“" + phrase.strip('"') + "”" for phrase in phrases)
                for phrases, negated in self.mentions
            )
            said.append(f"A file {'also counts' if self.is_either else 'counts only'} if it {has}.")
        return said


_NEEDS_A_TABLE = (
    "Not counted: recall cannot judge “{}”, which compares a value in each file. A table run reads that value and can "
    'filter by it: send "mode": "table", or use `citewell table`.'
)
_NOT_ENGLISH = (
    "Not counted: without a language model, recall understands conditions only in English. Ask in English, and put "
    "words that a file must have in quotation marks. The files may be in any language."
)
_MAX_TOPICS = 10
_TOO_MANY = f"Not counted: recall judges at most {_MAX_TOPICS} topics at once. Ask for them in several runs."
_AMBIGUOUS = "Not counted: the day and the month of “{}” could be either way round. Write it as YYYY-MM-DD."
_QUOTED = re.compile(r"""["“„«`][^"“”„«»`]+["”“»`]|(?<!\w)['‘][^'‘’]+['’](?!\w)""")
_NOT = r"(?:not|never|no|neither|without|\w+n['’]t)"
_MENTIONS = pattern(
    rf"""(?:\b(?P<joiner>and|but|or)\s+)?(?:\b(?:that|which|also|do|does|did|makes?|with|has|have|an?|any)\s+)*
    (?:\b(?P<negated>{_NOT})\s+(?:(?:also|even|any|an?)\s+)*)?\b
    (?:(?P<plainly>mention(?:s|ed|ing)?(?:\s+of)?|refer(?:s|red|ring)?\s+to|references?\s+to|contain(?:s|ed|ing)?)
      |nam(?:es?|ing)|referenc(?:es?|ing)|cit(?:es?|ing)|says?|saying|includ(?:es?|ing)|us(?:es?|ing)|with|without|has|have)
    :?\s+(?:(?:either|both|(?P<neither>neither))\s+)?
    (?P<marked>the\s+(?:exact\s+)?(?:word|phrase|term|string|text|keyword|name)s?:?\s+)?"""
)
_IS_MENTIONED = pattern(
    r"""\b(?:where|(?<=\s)in\s+which|is|are|was|were)\s+(?!(?:not|never)\s)(?P<what>(?:(?!\b(?:where|which)\b).){1,200}?)
    \s+(?:(?:is|are|was|were|gets?)\s+)?(?P<negated>(?:not|never)\s+)?(?:mentioned|named)(?:\s+in\s*$)?"""
)
_NEXT_CONDITION = pattern(
    rf"""[,\s]+(?:(?:and|but|or)\s+)?(?:that|which|where|in\s+which|is|are|was|were)\b
    |[,\s]+(?:(?:and|but|or)\s+)?(?:not\s+)?(?!mention){RELATION}\b
    |\s+(?:anywhere|at\s+all|by\s+name|in\s+(?:it|them|(?:its|their)\s+\w+))\b"""
)
_EXCEPT = pattern(r",?\s+(?:(?:but|and)\s+not|but\s+never|without|except|excluding)\s+")
_DESCRIBES = pattern(r"(?:an?|any|some|someone|something|that|how|why|whether)\s")
_MAX_PHRASE_WORDS = 3
_OUTSIDE = pattern(r"\b(?:(?:but\s+)?not|outside(?:\s+of)?|except|excluding|other\s+than)\s+(?:dated\s+)?$")
# A day that the file speaks of, which is not the file's own date.
_FALLS_DUE = pattern(r"\b(?:expir(?:es?|ing|y)|end(?:s|ing)?|renew(?:s|ing|al)?|due|matur(?:es?|ing)|valid)\s+$")
_FIGURE = r"""(?:[$€£]\s?|(?:usd|eur|gbp)\s?)?(?:\d[\d.,]*|(?:one|two|three|four|five|six|seven|eight|nine|ten
    |eleven|twelve|(?:thir|four|for|fif|six|seven|eigh|nine|twen)(?:teen|ty)
    |(?:half\s+)?an?\s+(?:second|minute|hour|day|week|month|quarter|year|decade|dozen|hundred|thousand|[mb]illion))\b)"""
_COMPARISON = pattern(
    rf"""(?:\b(?:(?:more|less|\w+er)\s+than|over|under|above|below|beyond|at\s+(?:least|most)|up\s+to|within
    |exceed(?:s|ed|ing)?|in\s+excess\s+of|between\s+{_FIGURE}\s*\w*\s+and)\s+|[<>≤≥]=?\s*){_FIGURE}(?:\s?[\w%]+)?
    |(?<![\w.,]){_FIGURE}(?:\s?[\w%]+)?\s+or\s+(?:more|less|fewer|longer|shorter|higher|lower|greater|above|below)\b"""
)


def selection_in(question: str, today: date) -> Selection:
    text = " ".join(question.split())
    if (language := language_of(_masked(text))) != ENGLISH and (
        len(terms(text)) > _MAX_PHRASE_WORDS or small_words(text, language)
    ):
        # A negation or a period would go unnoticed. A bare topic has none.
        return Selection(text, topics=(Topic(text),), declined=_NOT_ENGLISH)
    for found in dates_in(_masked(text)):
        if found.value is None and not any(map(_asks_for_words, _MENTIONS.finditer(_masked(text), 0, found.end))):
            return Selection(text, declined=_AMBIGUOUS.format(text[found.start : found.end]), is_readable=False)
    query, condition, is_fiscal, due = _without_periods(text, today)
    rest = without_request(_IS_MENTIONED.sub(lambda said: f"that {said['negated'] or ''}mention {said['what']}", query))
    comparison = _COMPARISON.search(_masked(rest))
    rest, mentions, described, is_either = _without_mentions(rest)
    kind, topics = kind_and_topics(rest, has_words=bool(mentions or described))
    topics += described
    if len(topics) > _MAX_TOPICS:
        return Selection(text, declined=_TOO_MANY, is_readable=False)
    compared = comparison[0] if comparison else due
    declined = _NEEDS_A_TABLE.format(compared) if compared else ""
    is_either = is_either and bool(mentions and topics)
    return Selection(
        query, condition, tuple(mentions), tuple(topics), is_either, declined, kind=kind, is_fiscal=is_fiscal
    )


def _in_words(condition: dict[str, Any]) -> str:
    match condition:
        case {"not": inner}:
            return f"not {_in_words(inner)}"
        case {"and": [{"op": "gte", "value": first}, {"op": "lte", "value": last}]}:
            return str(first) if first == last else f"from {first} to {last}"
        case {"and": members} | {"or": members}:
            return f" {next(iter(condition))} ".join(_in_words(one) for one in members if one.get("op") != "exists")
    return f"{condition['value']} or {'later' if condition['op'] == 'gte' else 'earlier'}"


def _masked(text: str) -> str:
    """Of the same length, with nothing inside quotation marks that could be taken for part of the request."""
    return _QUOTED.sub(lambda quoted: f'"{"_" * (len(quoted[0]) - 2)}"', text)


def _without_periods(text: str, today: date) -> tuple[str, dict[str, Any] | None, bool, str]:
    within: list[Period] = []
    conditions: list[dict[str, Any]] = []
    is_fiscal, due = False, ""
    periods = [period for period in periods_in(_masked(text), today) if _dates_files(text, period)]
    for period in reversed(periods):
        before, words = text[: period.start], text[period.start : period.end]
        if falls := _FALLS_DUE.search(before):
            due = falls[0] + words
            continue
        is_fiscal |= period.is_fiscal
        if outside := _OUTSIDE.search(before):
            conditions += [{"not": period.as_filter()}, {"field": "date", "op": "exists", "value": True}]
        else:
            within.insert(0, period)
        before = re.sub(r"(?:,|\s(?:and|or|but))\s*$", "", before[: outside.start() if outside else None])
        text = before.rstrip() + " " + re.sub(r"^['’]s", "", text[period.end :]).lstrip()
    if within:
        # "After March and before June" is one stretch. "In March and June", or "before March or after June", are two.
        firsts, lasts = [p.first or date.min for p in within], [p.last or date.max for p in within]
        parts = [period.as_filter() for period in within]
        conditions.insert(0, {"and" if max(firsts) <= min(lasts) else "or": parts} if parts[1:] else parts[0])
    condition = {"and": conditions} if conditions[1:] else conditions[0] if conditions else None
    return re.sub(r" (?=[.?!,]+(?: |$))", "", text).strip(" ,"), condition, is_fiscal, due


def _dates_files(text: str, period: Period) -> bool:
    """Not so in "the budget for 2025", "the 1998 World Cup" or "mentions October 2025"."""
    before, after = text[: period.start], text[period.end :]
    if any(said.end() == period.start and said["plainly"] for said in _MENTIONS.finditer(text)):
        return False
    if period.has_lead and not re.match(r"(?:of|for|by)\b", text[period.start :], re.IGNORECASE):
        return True
    head = without_request(before)
    return is_filler(head) and (period.has_lead or not after.strip(" .?!") or names_files(after))


def _without_mentions(text: str) -> tuple[str, list[Mention], list[Topic], bool]:
    """The rest of the text; the words asked for; descriptions that are said to be mentioned; and `is_either`."""
    masked = _masked(text)
    verbs = [verb for verb in _MENTIONS.finditer(masked) if _asks_for_words(verb)]
    rest = text[: verbs[0].start()] if verbs else text
    mentions: list[Mention] = []
    described: list[Topic] = []
    is_either = False
    for verb, limit in zip(verbs, [*(verb.start() for verb in verbs[1:]), len(text)], strict=False):
        following = _NEXT_CONDITION.search(masked, verb.end(), limit)
        end = following.start() if following else limit
        negated = bool(verb["negated"] or verb["neither"]) or "without" in verb[0].lower()
        is_or = (verb["joiner"] or "").lower() == "or"
        is_either |= (is_or and not mentions) or bool(following and following[0].lower().split()[:1] == ["or"])
        for index, part in enumerate(_split(_EXCEPT, text[verb.end() : end])):
            if not verb["marked"] and _describes(part):
                found = topics_in(f"{'not ' * (negated or index > 0)}about {part}")
                described += [topic._replace(is_mentioned=True) for topic in found]
                continue
            for mention in _listed(part, negated=negated or index > 0):
                if is_or and mentions and not (mention.negated or mentions[-1].negated):
                    mention = Mention(mentions.pop().phrases + mention.phrases)
                mentions.append(mention)
        rest += " " + text[end:limit]
    return rest, mentions, described, is_either


def _asks_for_words(verb: re.Match[str]) -> bool:
    """ "Mentions" always does, "names" before a name, and "with" before a quotation or "the word"."""
    after = verb.string[verb.end() :]
    is_naming = re.search(r"\b(?:nam|cit|referenc)\w+\W+$", verb[0], re.IGNORECASE) and not after[:1].islower()
    if "contain" in verb[0].lower() and not verb["marked"] and after[:1].islower():
        return not tells_of_an_event(verb.string[: verb.start()])
    is_contract_term = (verb["marked"] or "").lower().startswith("the term") and after.lower().startswith("of ")
    return (
        bool(after) and not is_contract_term and bool(verb["plainly"] or verb["marked"] or is_naming or after[0] == '"')
    )


def _describes(words: str) -> bool:
    """ "A full disk" can be put in many ways. "PagerDuty" and "rate limit" cannot."""
    if _QUOTED.search(words):
        return False
    longest = max(sum(map(str.islower, phrase.split())) for phrase in re.split(r",| or | and | nor ", words))
    return bool(_DESCRIBES.match(words)) or longest > _MAX_PHRASE_WORDS


def _listed(words: str, *, negated: bool) -> list[Mention]:
    """ "A, B or C" is one condition, and "A, B and C" three."""
    offers_choices = re.search(r"\sn?or\s", _masked(words), re.IGNORECASE)
    groups = _split(pattern(r",?\s+and\s+(?:also\s+)?" + ("" if offers_choices else r"|,\s+")), words)
    choices = (_split(pattern(r",?\s+n?or\s+|,\s+"), group) for group in groups)
    bare = ([re.sub(r"^the\s+", "", phrase, flags=re.IGNORECASE) for phrase in phrases] for phrases in choices)
    return [Mention(tuple(map(_in_plain_quotes, phrases)), negated) for phrases in bare if phrases]


def _in_plain_quotes(phrase: str) -> str:
    quoted = _QUOTED.search(phrase)
    return f'"{quoted[0][1:-1].strip().rstrip(".,?")}"' if quoted else phrase


def _split(separator: re.Pattern[str], text: str) -> list[str]:
    """Not inside quotation marks."""
    edges = [0, *(edge for found in separator.finditer(_masked(text)) for edge in found.span()), len(text)]
    return [part for start, end in zip(edges[::2], edges[1::2], strict=True) if (part := text[start:end].strip(" ,"))]
