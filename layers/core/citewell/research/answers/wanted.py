"""What a question wants: one fact of some type, a yes or no, an explanation, or what there is on a topic."""

import re
from typing import Literal, NamedTuple

from citewell.text.dates import MONTHS, dates_in
from citewell.text.figures import Duration, figures_in
from citewell.text.sentences import sentence_spans
from citewell.text.words import key_terms

Form = Literal["fact", "yes_or_no", "explanation", "topic"]
Type = Literal["number", "length", "price", "time", "name"]

_ASKING_WORD = re.compile(r"\b(?:wh(?:at|ats|o|om|ose|ich|en|ere|y)|how)\b|^name\b")
_MEASURES = (
    "many|much|long|often|old|big|large|small|far|high|tall|wide|deep|heavy|fast|soon|quickly|frequently|late|early"
)
_YES_OR_NO = re.compile(
    r"(?:^|, )(?:(?:and|so|but) )?(?:is|are|was|were|do|does|did|can|could|may|must|should|will|would|has|have|had|am)"
    r"(?:n['’]?t)? (?!you (?:please )?(?:tell|give|show|explain|list|find|say|know|summari[sz]e|describe))"
)
_EXPLANATION = re.compile(
    rf"\bwhy\b|\bhow (?!(?:{_MEASURES})\b)|\bwhat (?:caused|causes|made|led|drove|went (?:wrong|well)|happen"
    r"|(?:\w+ly )?(?:changed|fixed|ended|stopped|helped|(?:re)?solved)|was done"
    r"|(?:should|do|can|did|had|has|have) (?:\w+ ){1,2}(?:do|done|change)\b"
    r"|(?:is|was|were|are) the (?:root |main )?(?:cause|reason)s?\b)|\bexplain\b"
)
_TOPIC = re.compile(
    r"\b(?:summari[sz]e|summary of|overview of|tell (?:me|us) (?:more )?about|differences? between)\b"
    r"|(?:^|please |you )(?:list|describe|compare)\b"
    r"|\bwhat (?:does|do|did) .{1,80} (?:say|contain|cover)(?: about .*)?\W*$"
    r"|\bwhat(?: is|['’]s) (?:in \S+|.* about)\W*$"
)
_TYPES: dict[Type, re.Pattern[str]] = {
    "time": re.compile(
        r"^(?:.*, )?(?:(?:since|by|until) )?when\b|\b(?:what|which) (?:year|date|day|month|time|century|decade)\b"
    ),
    "length": re.compile(r"\bhow long\b"),
    "price": re.compile(r"\bhow much (?:is|are|was|were)\b|\bhow much .*\b(?:cost|pay|paid|owe|charge|spen[dt])"),
    "number": re.compile(rf"\bhow (?:{_MEASURES})\b|\bwhat (?:percent|percentage|share|number|amount)\b"),
    "name": re.compile(r"^(?:.*, )?(?:who|whom|where)\b"),
}
_TIME_WORD = re.compile(
    r"\d|day\b|\b(?:week|month|quarter|year|century|morning|evening|night|noon|midnight|tomorrow)"
    r"|\b(?:spring|summer|autumn|winter)|\b(?:after|before|when|during|once|until|if)\b"
)
_AMOUNT_WORD = re.compile(r"\d|\b(?:every|each|once|twice|half|third|no|none|all|free|few|\w+(?:ly|ions|reds|ands))\b")
_LENGTH_WORD = re.compile(
    r"\b(?:second|minute|hour|day|night|week|month|year|decade|centur|life|until|since|ever)|\d\D+(?:to|and|[-–]) ?\d"
)
_LONGEST_NAME = 10
_COUNTED = re.compile(r" (?:[a-z-]+ )?[a-z]{2,}s\b")
_WAYS_OF_ASKING = re.compile(
    rf"\bhow (?:{_MEASURES})\b|\b(?:kind|type|sort|name|summary|overview) of\b"
    r"|\b(?:root cause|went wrong|please|tell|get|got"
    r"|summari[sz]e|describe|explain|compare|list|says?|means?|happen(?:s|ed)?|caus(?:e|es|ed)|reasons?|called|know)\b",
    re.IGNORECASE,
)


class Wanted(NamedTuple):
    form: Form
    type: Type | None
    asking: str
    """The question up to where it asks, without the instructions that may follow."""

    @property
    def terms(self) -> frozenset[str]:
        """Those that an answer may be expected to have, which the words of asking are not."""
        words = _WAYS_OF_ASKING.sub(" ", self.asking)
        return frozenset(key_terms(words) or key_terms(self.asking))

    @property
    def is_narrated(self) -> bool:
        """It describes a situation before it asks, in many words that no answer repeats."""
        return len(sentence_spans(self.asking)) > 1

    def fits(self, words: str, sentence: str = "") -> bool:
        """Whether these words, in their sentence, are of the type that is asked for."""
        lower, after = words.lower(), sentence.partition(words)[2] if words.isdecimal() else ""
        match self.type:
            case "length":
                units = (isinstance(one, Duration) or one.unit for one in figures_in(words))
                return any(units) or bool(_LENGTH_WORD.search(lower))
            case "price" if _COUNTED.match(after):
                return False
            case "number" | "price":
                return bool(figures_in(words) or (_AMOUNT_WORD.search(lower) and not dates_in(words)))
            case "time":
                return bool(_TIME_WORD.search(lower)) or not MONTHS.keys().isdisjoint(re.findall(r"\w+", lower))
            case "name":
                telling = (word for word in words.split() if word not in ("The", "A", "An"))
                return len(words.split()) <= _LONGEST_NAME and any(word[0].isupper() for word in telling)
        return True


def wanted_by(question: str) -> Wanted:
    """In "It broke. Who fixed it? Be brief.", the second sentence decides."""
    sentences = sentence_spans(question) or [(0, len(question))]
    start, end = next((span for span in reversed(sentences) if question[span[1] - 1] == "?"), sentences[-1])
    asking, words = question[:end], " ".join(question[start:end].lower().split())
    asks, opens = _ASKING_WORD.search(words), _YES_OR_NO.search(words)
    form: Form = "fact"
    if opens and not (asks and (asks.start() < opens.start() or opens.start())):
        form = "yes_or_no"
    elif _TOPIC.search(words):
        form = "topic"
    elif _EXPLANATION.search(words):
        form = "explanation"
    elif not asks:
        form = "topic"
        asking = asking if words.endswith("?") or len(words.split()) > 5 else f"What is the {asking.rstrip('.')}?"
    kind = next((name for name, pattern in _TYPES.items() if pattern.search(words)), None)
    return Wanted(form, kind if form == "fact" else None, asking)
