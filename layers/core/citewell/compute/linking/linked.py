"""A question with its words tied to one table: to its values, to its columns, or to what its rows are."""

import re
from datetime import date
from functools import partial

from citewell.compute.frames import Frame
from citewell.compute.linking.conditions import Conditions
from citewell.compute.linking.mentions import Mention, alike_columns, named_columns, partial_values, whole_values
from citewell.compute.linking.readings import Source, Unlinked
from citewell.compute.linking.roles import Roles
from citewell.compute.linking.words import CUES, IDENTIFIERS, LIGHT, THINGS, Words

ORDER_WORDS = ("first", "last", "next", "previous", "only", "earliest", "latest")
_BEFORE_A_TOTAL = ("total", "many", "most", "more", "least", "fewest")
_RATES = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month", "annual": "year", "yearly": "year"}
_GENERAL = ("size", "value", "worth", "money")
_QUARTERS = ("first", "second", "third", "fourth")
# What counts towards a reading's score, beside a word that is a cell's or a column's own.
_CONDITION_WORTH, _ALIKE_WORTH = 0.7, 0.5


class Linked:
    def __init__(self, question: str, source: Source, today: date) -> None:
        frame = source.frame
        self.source = source
        self.roles = roles = Roles(source)
        for number, ordinal in enumerate(_QUARTERS, 1):
            if any(f"Q{number}" in column.name for column in frame.columns):
                question = re.sub(rf"(?i)\b{ordinal} quarter\b", f"Q{number}", question)
        self.words = words = Words(re.sub(r"(?i)\bun(\w{3,}ed|paid|sold)\b", partial(_negated, frame), question))
        self.guess = ""
        """What a word was taken to mean, where the table could not say."""
        words.take(r"than (?:any|all)(?: the)? others?")
        words.take("(?:work|find|figure) out")
        words.take("(?:(?<=took )|(?<=take )|(?<=takes )|(?<=make )|(?<=makes )|(?<=made ))up")
        words.take("over(?= the (?:full|whole|entire|year|period|last|past))")
        for adverb, period in _RATES.items():
            if any(adverb in column.name.lower() for column in frame.columns):
                words.take(f"(?:per|an?|each|every) {period}")
        values = whole_values(words, frame, roles.row_words)
        self.mentions = named_columns(words, frame)
        """Of columns that have no part yet."""
        self.score: float = sum(len(mention.places) for mention in (*values, *self.mentions))
        self.score += sum(words[at].stem in roles.row_words and not words[at].is_filler for at in words.free())
        self._conditions = conditions = Conditions(words, frame, self.mentions)
        self.said = conditions.found
        try:
            conditions.on_values(values)
            conditions.on_periods(today, roles.about)
            others = CUES | roles.about | roles.row_words | roles.people_words | roles.foreign_words
            self.mentions += alike_columns(words, frame, others)
            conditions.on_figures()
            conditions.on_two_columns()
            conditions.on_values(partial_values(words, frame, CUES | roles.about | THINGS))
        except Unlinked as failure:
            raise Unlinked(str(failure), self.score) from None
        self._share_names()
        self.score += _CONDITION_WORTH * (len(self.said) - len(values))
        self.score += _ALIKE_WORTH * sum(not mention.is_exact for mention in self.mentions)

    def _share_names(self) -> None:
        """In "sales from Q1 to Q2" the first word is of both names."""
        for shared in list(self.mentions):
            others = [one for one in self.mentions if one is not shared and set(one.columns) & set(shared.columns)]
            parts = [[at for at in one.columns if at in shared.columns] for one in others]
            if len(parts) == 2 and len(parts[0]) == len(parts[1]) == 1 and parts[0] != parts[1]:
                self.mentions.remove(shared)
                others[0].columns, others[1].columns = parts

    def link_the_rest(self) -> None:
        """After the words of arithmetic have been taken."""
        self.mentions.sort(key=lambda mention: mention.places)
        grouping = (one for one in self.mentions if self.words[one.places[0] - 1].text in ("by", "per"))
        self._conditions.on_ticks_and_blanks(next(grouping, None))
        self._conditions.negate()
        self._take_nouns()

    def use(self, among: list[int]) -> int | None:
        """The first of these columns that is named."""
        for mention in self.mentions:
            if fitting := [at for at in mention.columns if at in among]:
                return self.settle(mention, fitting)
        return None

    def settle(self, mention: Mention, fitting: list[int], others: list[Mention] | None = None) -> int:
        """The one column that a mention means. `others` may be more words of its name, standing apart."""
        for other in others or ():
            if other is not mention and (both := [at for at in fitting if at in other.columns]):
                fitting = both
                self.mentions.remove(other)
        if len(fitting) > 1:
            keys = [at for at in fitting if self.roles.is_key(at) and self.roles.name(at) & (IDENTIFIERS | {"name"})]
            keys = keys or self.roles.main_of(
                fitting, is_general=not mention.is_exact and self.words[mention.places[0]].text in _GENERAL
            )
            if not keys:
                said = self.words.written(mention.places)
                raise Unlinked(f"“{said}” could mean {self.roles.listed(fitting)}. Say which.")
            fitting = keys
        self.mentions.remove(mention)
        return fitting[0]

    def _take_nouns(self) -> None:
        """Some nouns pick out no rows, such as what a column counts: "gold medals", "the amount of points"."""
        words, roles = self.words, self.roles
        ends = {one.places[-1] for one in self.mentions if one.column in roles.figures and one.is_exact}
        ends |= {said.places[-1] for said in self.said if said.column in roles.figures}
        known = CUES | LIGHT | THINGS | roles.about | roles.row_words
        for place in words.free():
            word = words[place]
            if word.is_filler or word.stem in known or not word.text.isalpha():
                continue
            is_unit = place - 1 in ends and (word.is_plural or words[place - 2].text in ("a", "one", "1"))
            is_quantity = word.text == "amount" and words[place + 1].text == "of" and any(at > place for at in ends)
            if (is_unit and not words[place - 1].is_plural) or is_quantity:
                words.taken.add(place)
            elif roles.is_nameless:
                self._guess_noun(place)

    def _guess_noun(self, place: int) -> None:
        """A table with no name does not say what its rows are, or what its Total is of. The question may.

        It never names the rows of a count, where the word could as well be a condition.
        """
        words, written = self.words, self.words.written([place])
        before, after = words[place - 1].text, words[place + 1].text
        totals = [at for at in self.roles.figures if self.roles.name(at) == {"total"}]
        if before in ("this", "these"):
            words.taken.add(place)
        elif totals and not self.guess and (before in _BEFORE_A_TOTAL or words[place - 2].text == "number"):
            words.taken.add(place)
            self.mentions.append(Mention([place], totals, is_exact=False))
            self.guess = f"taking “{written}” to mean Total"
        elif not words.has("how many|how much|number of|total|average"):
            is_head = before in ("which", "what", "top", "ranked", *ORDER_WORDS) or before.endswith("est")
            is_head |= before == "the" and after in ("before", "after", "listed", "with", "that")
            if (is_head and not self.guess) or f"“{before}”" in self.guess.lower():
                self.roles.row_words |= {words[place].stem}
                self.guess = self.guess or f"taking “{written}” to mean its rows"


def _negated(frame: Frame, word: re.Match[str]) -> str:
    """Makes "not paid" of "unpaid", unless the table has the word itself."""
    own = word[0].lower()
    is_own = any(own in one.name.lower() or (one.kind == "text" and own in one.folded) for one in frame.columns)
    return word[0] if is_own else f"not {word[1]}"
