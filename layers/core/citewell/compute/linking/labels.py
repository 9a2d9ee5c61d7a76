"""The column that names an answer: the one that "which" or "who" asks for, or that a breakdown goes by."""

from typing import Literal

from citewell.compute.linking.linked import ORDER_WORDS, Linked
from citewell.compute.linking.mentions import Mention, columns_meaning
from citewell.compute.linking.readings import Unlinked
from citewell.compute.linking.words import PERSONS, alike, meaning

Period = Literal["year", "quarter", "month"]

_PERIODS: dict[str, Period] = {"year": "year", "quarter": "quarter", "month": "month"}
_ADVERBS: dict[str, Period] = {"yearly": "year", "annually": "year", "quarterly": "quarter", "monthly": "month"}


class Labels:
    def __init__(self, linked: Linked) -> None:
        self._linked = linked
        self._words = linked.words
        self._roles = linked.roles
        self.period: Period | None = None
        """Of the dates that are asked for or grouped by."""
        self.is_grouped = False
        self.are_many = False
        """It asks in the plural, so several rows are no ambiguity."""

    def grouping(self) -> int | None:
        """Such as "by region", "per month" or "in each office". "Per order" is each row, and no grouping."""
        words, roles = self._words, self._roles
        for place in [at for at in words.free() if words[at].text in ("by", "per", "each", "every", *_ADVERBS)]:
            word, following = words[place].text, words[place + 1]
            mention = next((one for one in self._linked.mentions if one.places[0] == place + 1), None)
            period = _ADVERBS.get(word) or _PERIODS.get(following.stem)
            if roles.names_rows(following.stem) and (roles.is_key(mention.column) if mention else word == "per"):
                words.taken.add(place)
            elif mention and mention.column not in roles.figures:
                words.taken.add(place)
                self.is_grouped = True
                return self._linked.settle(mention, mention.columns)
            elif period and (dated := self._one_of(roles.dates)) is not None:
                words.taken.update([place] if word in _ADVERBS else [place, place + 1])
                self.is_grouped, self.period = True, period
                return dated
        return None

    def asked(self) -> int | None:
        words, roles = self._words, self._roles
        lead = words.first("which", "what", "who", "whose", "when", "where", "list", "name", "show")
        if lead is None:
            return None
        text = words[lead].text
        self.are_many = text in ("list", "show", "who") or words[lead + 1].text == "are"
        if mention := next((one for one in self._linked.mentions if self._follows(lead, one)), None):
            return self._settled(mention)
        if (period := _PERIODS.get(words[lead + 1].stem)) and (dated := self._one_of(roles.dates)) is not None:
            words.taken.add(lead + 1)
            self.period = period
            return dated
        if text == "when":
            return self._one_of(roles.times)
        if text == "where":
            places = roles.meaning("office", "text") or roles.meaning("region", "text") + roles.meaning(
                "country", "text"
            )
            return places[0] if len(places) == 1 else None
        return self._person() if text in ("who", "whose") else None

    def named(self, *, any_kind: bool = False) -> int | None:
        """One that is named anywhere, and has no condition on it."""
        words, roles = self._words, self._roles
        conditioned = {said.column for said in self._linked.said if said.is_exact}
        own = [one for one in self._linked.mentions if conditioned.isdisjoint(one.columns)]
        own = [one for one in own if any_kind or roles.columns[one.column].kind != "number"]
        own = [one for one in own if one.column in roles.texts or not words.has("^who")]

        def weakness(one: Mention) -> tuple[bool, bool]:
            return len(one.places) == 1 and roles.names_rows(words[one.places[0]].stem), not one.is_exact

        return self._settled(min(own, key=weakness), own) if own else None

    def asks_for_row(self) -> bool:
        """It wants a row named, and says no column to name it by."""
        words = self._words
        for place, word in enumerate(words.all):
            following = [words[at] for at in range(place + 1, place + 5)]
            nouns = [one for one in following if self._roles.names_rows(one.stem) and not one.is_filler]
            if word.text in ("which", "who", "list", "show") or (word.text == "what" and following[0] in nouns):
                self.are_many |= any(noun.is_plural for noun in nouns)
                return True
        return False

    def of_rows(self) -> int:
        """What a row goes by."""
        roles = self._roles
        if (named := self.named(any_kind=True)) is not None:
            return named
        keys = [at for at in roles.texts if roles.is_key(at)]
        keys += [0] if roles.is_ordinal(0) and roles.is_key(0) and 0 not in roles.ranks else []
        keys += [at for at in roles.texts[:1] if len(roles.columns[at].texts) > roles.frame.size / 2]
        if not keys:
            raise Unlinked("No column names the rows. Say which to show.")
        return keys[0]

    def are_rows_after(self, place: int) -> bool:
        """As in "the most orders"."""
        named = [at for one in self._linked.mentions if one.column == self._roles.name_column for at in one.places]
        return any(self._roles.names_rows(self._words[at].stem) or at in named for at in range(place + 1, place + 4))

    def is_one_row_after(self, place: int) -> bool:
        """As in "the largest order"."""
        nouns = self._roles.row_words - meaning("amount")
        following = (self._words[place + 1], self._words[place + 2])
        return any(word.text == "single" or (word.stem in nouns and not word.is_plural) for word in following)

    def is_named_after(self, place: int, column: int) -> bool:
        """As in "the biggest client"."""
        word = self._words[place + 1].stem
        return bool(self._roles.name(column) & (alike(word) | {word}))

    def _follows(self, lead: int, mention: Mention) -> bool:
        """With only small words and conditions between the asking word and it."""
        words, text = self._words, self._words[lead].text
        between = range(lead + 1, mention.places[0])
        said = {place for said in self._linked.said for place in said.places}
        if mention.places[0] <= lead or len(between) > 4:
            return False
        if not all(words[at].is_filler or words[at].text in ORDER_WORDS or at in said for at in between):
            return False
        if text in ("who", "when", "where"):
            return text == "who" and len(between) > 1 and mention.column in self._roles.texts
        return mention.column not in self._roles.figures or (not between and text in ("which", "what"))

    def _person(self) -> int | None:
        roles, linked = self._roles, self._linked
        free = [at for at in roles.texts if all(said.column != at for said in linked.said)]
        named = (one for one in linked.mentions if not roles.names_rows(self._words[one.places[0]].stem))
        if (column := linked.use([at for one in named for at in one.columns if at in free])) is not None:
            return column
        for kinds in (meaning("name") | PERSONS, meaning("owner"), meaning("customer") | meaning("supplier")):
            if len(people := [at for at in columns_meaning(roles.frame, kinds, "text") if at in free]) == 1:
                return people[0]
        return None

    def _settled(self, mention: Mention, others: list[Mention] | None = None) -> int:
        column = self._linked.settle(mention, mention.columns, others)
        is_own_plural = self._roles.columns[column].name.lower().endswith("s")
        self.are_many |= self._words[mention.places[-1]].is_plural and not is_own_plural
        return column

    def _one_of(self, columns: list[int]) -> int | None:
        named = self._linked.use(columns)
        return named if named is not None else columns[0] if len(columns) == 1 else None
