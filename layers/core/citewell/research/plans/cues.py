"""The English words by which a question shows what it wants. The API loads this module, so it imports nothing heavy.

The kind of ask is not decided here, but by the labelled examples in `examples.txt`.
"""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


ASKING_WORDS = _words("what whats who whom whose which when where why how")
HELPING_VERBS = _words("is are was were am do does did can could may might must shall should will would has have had")
REQUESTS = _words(
    """compare summarise summarize describe explain list name show find give tell define calculate compute count get
    identify collect return enumerate write draft outline"""
)

# Courtesies. A clause is one when it has a word of the first two kinds, and otherwise only small words.
GREETINGS = _words("hello hi hey hiya greetings dear thanks thank thx cheers regards")
POLITE_WORDS = GREETINGS | _words(
    """please pls kindly sorry excuse pardon apologies morning afternoon evening question wondering curious appreciate
    appreciated help ok okay great well right btw urgent asap hope sincerely wishes"""
)
MANNER_WORDS = _words(
    """brief briefly short shortly concise concisely succinct precise specific exact sentence sentences word words line
    bullet bullets plain simple simply cite quote quotes sources citations"""
)
SMALL_TALK = _words(
    """good quick quickly lot advance bother bothering trouble keep make answer reply respond response use give need
    two three few points terms english language possible best kind greatly really d ll m re got way fine enough"""
)
_INDIRECT = (
    r"(?:(?:can|could|would|will) (?:you|someone|anyone)(?: please| kindly)? "
    r"(?:(?:tell|remind) (?:me|us)(?! about| more)|let (?:me|us) know|check|confirm|find out|look up|help me find)?"
    r"|(?:tell|remind) (?:me|us)(?! about| more)|let (?:me|us) know|(?:do you|does anyone)(?: happen to)? know|any idea"
    r"|(?:i|we)(?: would|['’]d)? (?:like|need|want) to (?:know|find out)|i(?: was|['’]m| am) (?:wondering|curious)"
    r"|i wonder|please|pls|kindly|just|hello|hi|hey)"
)
LEAD_IN = _pattern(rf"^(?:{_INDIRECT}(?:[\s,:]+|(?<= )))+(?P<whether>(?:if|whether) )?")
LAST_COURTESY = _pattern(r"(?: (?:please|pls|for me|thanks|thank you))+$")

_MEASURES = (
    "many|much|long|often|old|big|large|small|far|high|tall|wide|deep|heavy|fast|soon|quickly|frequently|late|early"
)
HOW_MUCH = _pattern(rf"\bhow (?:{_MEASURES})\b")
HOW_MANY = _pattern(r"\bhow many (?!(?:\w+ )?(?:dollars|euros|pounds|[mb]illions?|thousands?)\b)")
_AN_AMOUNT = (
    r"^what(?:['’]s| is| are| was| were) (?:(?!of |for |in )\S+ ){0,6}?"
    r"(?:revenues?|sales|income|profit|costs?|expenses|price|fee|rent|salary|budget|amount|headcount|workforce|population|weight|capacity"
    r"|obligations|liabilities|commitments|debt|charges|margin|earnings|loss(?:es)?)"
    r"(?=\W*$| (?:of|for|in|at|on|during) )"
)
TYPES = {
    "time": _pattern(
        r"^(?:.*, )?(?:(?:since|by|until) )?when\b|\b(?:what|which) (?:year|date|day|month|time|century|decade)\b"
    ),
    "length": _pattern(r"\bhow long\b"),
    "price": _pattern(r"\bhow much (?:is|are|was|were)\b|\bhow much .*\b(?:cost|pay|paid|owe|charge|spen[dt])"),
    "number": _pattern(rf"{HOW_MUCH.pattern}|\bwhat (?:percent|percentage|share|number|amount)\b|{_AN_AMOUNT}"),
    "name": _pattern(
        r"^(?:.*, )?(?:who|whom|where)\b|\b(?:which|what) (?:\w+ )?(?:state|country|city|town|firm|company)\b(?!['’])"
    ),
}
_WHAT_IS = r"^(?:what(?:['’]s| is| are| was| were) )?(?:(?!(?:of|for|in|to|who|wh\w+|how) )\S+ ){0,4}?"
_NOUN_ENDS = r"(?=\W*$| (?:of|for|in|at|on|to|under|per|during) )"
COLUMN_TYPES = {
    "boolean": _pattern(rf"^(?:{'|'.join(sorted(HELPING_VERBS))}) (?!.*\bor\b(?! not))"),
    "parties": _pattern(
        rf"^(?:who (?:are|were) |{_WHAT_IS}(?:names of )?)(?:(?:the|its|all|contracting) )*parties{_NOUN_ENDS}"
        r"|^(?:between whom|who is (?:it|th\w+ \w+) between|who (?:is|are) bound)"
        r"|^which parties (?:are bound|signed|enter)"
    ),
    "place": _pattern(
        r"^(?:\w+ )?(?:which|what) (?:us |u\.s\. )?(?:state|country|province|city|town|jurisdiction)\b"
        r"(?! (?:of|is it in)\b)"
        r"|^(?:\w+ )?(?:which|what|whose) laws? (?:govern|appl|is (?:it|th\w+ \w+) governed)"
        rf"|{_WHAT_IS}(?:(?:governing|applicable|choice of) laws?|jurisdiction|country|city){_NOUN_ENDS}"
        r"|^where (?:is|was|are) .* (?:based|incorporated|headquartered|born)\W*$"
    ),
    "date": _pattern(
        rf"^(?:(?:since|by|until|from) )?when\b|\b(?:what|which) date\b|{_WHAT_IS}(?:date|deadline){_NOUN_ENDS}"
    ),
    "duration": _pattern(
        rf"^(?:for )?how long\b|^how much (?:time|notice)\b"
        rf"|{_WHAT_IS}(?:duration|(?:the|its|initial) term|notice period){_NOUN_ENDS}"
    ),
    "number": _pattern(
        rf"^how (?:many|much)\b|^what (?:percent|percentage)\b|{_AN_AMOUNT}"
        rf"|{_WHAT_IS}(?:fee|rent|price|amount|total){_NOUN_ENDS}"
    ),
}
"""The first that matches is the type of a column that names none."""
CURES = r"fix|resol|solv|solution|restor|recover|mitigat|remed|repair|work(?:ed)?[ -]?around"
SOUGHT = {
    "cause": _pattern(r"\b(?:why|caus(?:e|ed|es)|reasons?|to blame|went wrong|(?:led|leads?) to)\b"),
    "cure": _pattern(
        r"\b(?:how (?:did|was|were|do|can|should|to)\b|what (?:did|should|do|can) \w+ (?:do|change)"
        # Before a noun, as in "fixed interest rate", such a word asks for no cure.
        rf"|what (?:\w+ )?(?:ended|stopped|helped)|(?:{CURES})\w*(?=\W*$| (?:for|of|to|it|the|this|that|an?)\b))"
    ),
}
WAYS_OF_ASKING = _pattern(
    rf"{HOW_MUCH.pattern}|\b(?:kind|type|sort|name|summary|overview) of\b|\b(?:what|which) (?:year|date)\b"
    r"|\b(?:root cause|went wrong|tell|get|got"
    r"|summari[sz]e|describe|explain|compare|list|says?|means?|happen(?:s|ed)?|caus(?:e|es|ed)|reasons?|called|know)\b"
)
_EXTREME = r"\b(?:most|least|\w{3,}(?<!inter)(?<!requ)(?<!\bfor)(?<!harv)(?<!inv)est|best|worst|top)\b"
OPERATIONS = {
    "extreme": (
        # With a capital it is part of a name, as in Best Buy or Northwest.
        _pattern(rf"(?:^|(?-i:(?![A-Z][a-z]))){_EXTREME}"),
        _pattern(rf"{_EXTREME}|\b(?:up to|max|min|limit|lead|led\b|main|major|record|first|only)"),
    ),
    "mean": (_pattern(r"\b(?:average|mean|median)\b"), _pattern(r"\b(?:average|mean|median|typical)")),
    "sum": (
        _pattern(r"\b(?:sum|add up|altogether|combined|total\b.*\b(?:all|across))\b"),
        _pattern(r"\b(?:sum|total|altogether|combined|together|in all|overall)"),
    ),
}
"""The words that ask for each, and those by which a sentence would state its result."""
OPENING_PREPOSITION = _pattern(r"(?:since|until|by|from|for|to)(?= (?:when|whom)\b)")
FIRST_PERSON = _pattern(r"\b(?:i|my|me)\b")

# Finding every file.
ANY_FILE = _words("file document doc")
AGREEMENTS = _words("agreement contract nda lease licence license deed")
ANY_ITEM = ANY_FILE | _words(
    "record item page entry one thing everything anything case time instance event news information content source"
)
"""Nouns that say nothing about which files are wanted."""
LOOSE_KINDS = _words("report article story note message write-up writeup")
"""People call any file by these, so they are a condition only where there is no other."""
FAMILIES = (
    _words("incident outage postmortem post-mortem"),
    _words("contract agreement nda lease"),
    _words("ticket complaint"),
    _words("email e-mail"),
    _words("letter memo"),
    _words("invoice receipt"),
    _words("policy handbook"),
    _words("meeting transcript"),
    _words("resume cv"),
)
"""Kinds of file that may go by each other's name."""
SPELLED_OUT = {
    "outage": "outage of a service or system",
    "ticket": "request for help or support",
    "article": "encyclopedia or news article",
    "story": "news article",
    "postmortem": "incident",
    "post-mortem": "incident",
    "nda": "confidentiality agreement",
}
"""Kinds that the classifier would take in another sense, or not know."""
KINDS_OF_FILE = LOOSE_KINDS.union(*FAMILIES, _words("mail review paper proposal"))
"""Nouns that usually name files. Any other does when the collection's paths and titles have it."""
IDLE_WORDS = _words(
    """happen happened occur occurred took place exist total altogether overall far collection folder scope dated
    written filed published reported recorded logged opened created sent please got single anywhere them"""
)
"""As in "how many incidents took place altogether"."""

# Briefs.
SECTIONS = {
    "summary": _pattern(r"\b(?:summar\w+|sum up|overview|gist|rundown|recap|outline|(?:main|key) points|takeaways)\b"),
    "themes": _pattern(
        r"\b(?:themes?|topics|patterns|trends|causes|reasons|arguments|kinds of|common|recurring|frequent|group|cluster"
        r"|categori[sz]e|(?:complain|writ|say|ask|talk)\w* (?:to us )?about"
        r"|(?:main|top|biggest|key) (?!points|takeaways))\b"
    ),
    "timeline": _pattern(r"\b(?:time ?line|chronolog\w+|history of|(?:sequence|order) of events)\b"),
    "comparison": _pattern(r"\b(?:compar\w+|contrast|differ(?:s|ences?)?|versus|vs)\b"),
}
A_REPORT = _pattern(r"\b(?:brief(?:ing)?|digest|review of|report on)\b")
BRIEF_WORDS = _pattern(
    r"\b(?:(?:draft|prepare|make|create|produce|build|show|need|want)(?= (?:me|us|an?|the)\b)|^group|^cluster|give"
    r"|summar\w+|sum up|overview|gist|rundown|recap|outline|points|takeaways|findings|brief(?:ing)?|digest"
    r"|review(?= of)|report(?= on)|(?:week|month|quarter)ly(?= (?:review|report on|digest|brief|summary))|short"
    r"|executive(?= summary)|themes?|topics|patterns|trends|(?:root )?causes?|reasons|arguments|kinds|common|recurring"
    r"|frequent|categori[sz]e|main|top|biggest|key|time ?line|chronolog\w+|history|sequence|events|happened|compar\w+"
    r"|contrast|differ(?:s|ences?)?|fixes|remedies|solutions|resolutions|comes? up|see|cover|raise|please"
    r"|(?:complain|writ|say|ask|talk)(?:s|e|es|ing)?)\b"
)
"""They say what to write, and nothing of which files."""
ANY_SUBJECT = _words(
    """customer user people client staff employee respondent everything collection folder library corpus content text
    feedback comment response answer survey interview request question problem issue concern support two three four"""
)
"""They fit the files of any collection that a brief is asked of."""
VERSIONS = _words("old older new newer current previous earlier later latest former version draft changed")
ON_A_TOPIC = _pattern(r"\b(?:on|about|regarding|concerning|involving|related to)\s+(?!most\b)\w")
COVERING = _pattern(
    r",?\s+(?:covering|including|(?:and )?(?:cover|include)|focus(?:s?ing)? on|with a focus on):?\s+(?=\w)|:\s+"
)
COMPARED_ON = _pattern(rf"{COVERING.pattern}|,?\s+(?:on|by|in terms of|with (?:respect|regard) to|regarding)\s+")
GROUPED_BY = _pattern(r"(?<!caused )\b(?:grouped )?by (?:their |the )?(?P<by>\w+(?: (?!in|for|and|of)\w+)?)")
BY_CURE = _pattern(r"\b(?:fix(?:es|ed)?|remed(?:y|ies)|(?:re)?solutions?|(?:re)?solved|mitigations?|workarounds?)\b")
MISHAPS = _pattern(r"\b(?:incident|outage|post-?mortem|accident|failure)s\b|\bincident reports\b")

# Follow-ups.
_PRONOUN = re.compile(
    r"\b(?:(?-i:[Ii]t)|its|they|them|their|theirs|he|him|his|she|her|hers|these|those|the (?:same|former|latter))\b"
    r"|\bthis\b(?! (?:week|month|quarter|year|morning)\b)"
    r"|(?:^|\b(?:is|was|did|does|do|will|would|could|can|has|of|for|in|about|after|before|like|from|on|to) )that\b"
    r"|\b(?:that|there|then|else|ones?|too|instead)\W*$",
    re.IGNORECASE,
)
# In "how long does it take to renew", "it" stands for nothing.
_EMPTY_IT = re.compile(r"\b(?:it (?:\w+ ){1,2}?(?=to \w+ \w|that \w)|(?:does|did|will) it take\b(?=.*\bto ))", re.I)
_CLAUSE_END = re.compile(r"[.?!;,:]\s|\s(?:and|but|because|when|after|before|while|if|that)\s", re.IGNORECASE)
_OPENER = re.compile(r"\W*(?:(?:and|but|so|also|then|(?:what|how) about|i meant?)\b[\s,]*)+", re.IGNORECASE)
_PERSON = re.compile(r"\b(?:he|him|his|she|her|hers)\b", re.IGNORECASE)
_AMONG = re.compile(
    r"\s*\b(?:(?:out of|of|among|amongst|from) (?:those|these|them)\b,?|(?<=which )ones\b)", re.IGNORECASE
)
_WORDS_OF_AN_ANTECEDENT = 4


def refers_back(question: str) -> bool:
    """It has a pronoun, and no clause before that for the pronoun to stand for."""
    text = _EMPTY_IT.sub("", without_opener(question))
    if not (pronoun := _PRONOUN.search(text)):
        return False
    before = (text[: end.start()] for end in _CLAUSE_END.finditer(text, 0, pronoun.start()))
    return all(len(clause.split()) < _WORDS_OF_AN_ANTECEDENT for clause in before)


def refers_to_a_person(question: str) -> bool:
    return bool(_PERSON.search(question)) and refers_back(question)


def has_opener(question: str) -> bool:
    """Such as "And" or "What about"."""
    return bool(_OPENER.match(question))


def without_opener(question: str) -> str:
    opener = _OPENER.match(question)
    return question[opener.end() :] if opener else question


def without_those(question: str) -> str | None:
    """For "which of those mention X": "which mention X". `None` for a question that is not about an earlier list."""
    rest, count = _AMONG.subn("", question, count=1)
    return without_opener(rest).strip() if count and refers_back(question) else None
