"""A question with its words tied to one table. Each mention of a column must end up with a part to play."""

import re
from datetime import date
from functools import cached_property, partial
from typing import Literal

from citewell.compute.frames import Frame
from citewell.compute.linking.conditions import Conditions
from citewell.compute.linking.mentions import (
    Mention,
    alike_columns,
    columns_meaning,
    name_stems,
    named_columns,
    partial_values,
    whole_values,
)
from citewell.compute.linking.readings import Source, Unlinked
from citewell.compute.linking.words import GRAMMAR, LIGHT, MAKING, ROW_NAMES, THINGS, Words, alike, meaning, stem, stems

Period = Literal["year", "quarter", "month"]

_PERIODS: dict[str, Period] = {"year": "year", "quarter": "quarter", "month": "month"}
_ADVERBS: dict[str, Period] = {"yearly": "year", "annually": "year", "quarterly": "quarter", "monthly": "month"}
_CUES = frozenset(
    stems(
        """total sum average mean median highest lowest most least largest smallest biggest greatest fewest top best
        maximum minimum first last latest earliest count different distinct unique percent share proportion more less
        than over under above below between before after next previous only each per not no without except difference
        change ratio combined higher lower longest shortest oldest youngest common other same both"""
    )
)
RANKS = frozenset(stems("rank pos position place"))
_BEFORE_A_TOTAL = ("total", "many", "most", "more", "least", "fewest")
_PEOPLE = next(line for line in ROW_NAMES if stem("staff") in line)
_ORDER = ("first", "last", "next", "previous", "only", "earliest", "latest")
_IDENTIFIERS = frozenset(stems("id no number ref reference code key #"))


class Linked:
    def __init__(self, question: str, source: Source, today: date) -> None:
        self.source = source
        self.words = words = Words(re.sub(r"(?i)\bun(\w{3,}ed|paid|sold)\b", partial(_negated, source.frame), question))
        self._frame = frame = source.frame
        table = frame.table
        titles = stems(f"{table.title} {table.sheet or ''} {table.notes}") if table else []
        self._about = (source.subject | frozenset(titles)) - GRAMMAR
        first = name_stems(frame.columns[0].name)[1] - _IDENTIFIERS
        is_key = len(frame.columns[0].texts) >= 0.9 * frame.size and frame.columns[0].kind != "date"
        named = (source.subject if source.is_whole else frozenset()) | frozenset(
            stems(f"{table.title} {table.sheet or ''}") if table else ()
        )
        self._row_words = (
            named
            | (
                first
                if (is_key and frame.columns[0].kind == "text") or _IDENTIFIERS & name_stems(frame.columns[0].name)[1]
                else frozenset()
            )
        ) - GRAMMAR
        self._row_words = self._row_words.union(*(line for line in ROW_NAMES if line & self._row_words))
        words.take(r"than (?:any|all)(?: the)? others?")
        self._is_nameless = not any(word.isalpha() and len(word) > 2 for word in named)
        self.guess = ""
        """What a word was taken to mean, where the table could not say."""
        values = whole_values(words, frame, self._row_words)
        self._columns = named_columns(words, frame)
        self.score: float = sum(len(mention.places) for mention in (*values, *self._columns))
        self._first_words = first
        self.score += sum(words[place].stem in self._row_words and not words[place].is_filler for place in words.free())
        self.period_asked: Period | None = None
        self.is_grouped = self.asks_for_many = False
        conditions = Conditions(words, frame, self._columns)
        self.said = conditions.found
        try:
            conditions.on_values(values)
            conditions.on_periods(today, self._about)
            self._columns += alike_columns(
                words, frame, _CUES | self._about | self._row_words | self._people() | self._not_its_money()
            )
            conditions.on_figures()
            conditions.on_two_columns()
            conditions.on_values(partial_values(words, frame, _CUES | self._about | THINGS))
        except Unlinked as failure:
            raise Unlinked(str(failure), self.score) from None
        self.score += 0.7 * (len(self.said) - len(values)) + 0.5 * sum(
            not mention.is_exact for mention in self._columns
        )
        self._conditions = conditions

    def link_the_rest(self) -> None:
        """After the words of arithmetic have been taken."""
        first = self._first_mention()
        is_asked = (
            first
            and self._frame.columns[first.column].kind == "boolean"
            and self.words[0].text in ("is", "does", "was", "did", "has")
        )
        is_grouped = next((one for one in self._columns if self.words[one.places[0] - 1].text in ("by", "per")), None)
        self._conditions.on_ticks_and_blanks(first if is_asked else is_grouped)
        self._conditions.negate()
        self._columns.sort(key=lambda mention: mention.places)
        self._take_nouns()

    def _take_nouns(self) -> None:
        """Some nouns pick out no rows: what a column counts ("gold medals"), and the subject ("this team")."""
        words, columns = self.words, self._frame.columns
        counts = {one.places[-1] for one in self._columns if columns[one.column].kind == "number" and one.is_exact}
        counts |= {said.places[-1] for said in self.said if columns[said.column].kind == "number"}
        known = _CUES | LIGHT | THINGS | self._about | self._row_words
        for place in words.free():
            word, before = words[place], words[place - 1]
            if word.is_filler or word.stem in known or not word.text.isalpha():
                continue
            is_unit = place - 1 in counts and (word.text.endswith("s") or words[place - 2].stem in ("a", "one", "1"))
            is_quantity = word.text == "amount" and words[place + 1].text == "of"
            if (is_unit and not before.text.endswith("s")) or (is_quantity and any(at > place for at in counts)):
                words.taken.add(place)
            elif self._is_nameless:
                self._guess_noun(place)

    def _guess_noun(self, place: int) -> None:
        """A table with no name does not say what its rows are, or what its Total is of. The question may.

        Never for a count, where the word could as well be a condition.
        """
        words, word = self.words, self.words[place]
        before, after = words[place - 1].text, words[place + 1].text
        totals = [at for at, column in enumerate(self._frame.columns) if column.name.lower() == "total"]
        if before in ("this", "these"):
            words.taken.add(place)
        elif totals and not self.guess and (before in _BEFORE_A_TOTAL or words[place - 2].text == "number"):
            words.taken.add(place)
            self._columns.append(Mention([place], totals, is_exact=False))
            self.guess = f"taking “{words.written([place])}” to mean Total"
        elif not words.has("how many|how much|number of|total|average"):
            is_head = before in ("which", "what", "top", "ranked", *_ORDER) or before.endswith("est")
            is_head |= before == "the" and after in ("before", "after", "listed", "with", "that")
            if (is_head and not self.guess) or f"“{before}”" in self.guess.lower():
                self._row_words |= {word.stem}
                self.guess = self.guess or f"taking “{words.written([place])}” to mean its rows"

    def require_every_word(self) -> None:
        words = self.words
        known = LIGHT | THINGS | self._about
        left = [
            at
            for at in words.free()
            if not words[at].is_filler and words[at].stem not in known and not self.names_rows(words[at].stem)
        ]
        left = [at for at in left if not self._is_verb_of_rows(at)]
        # What is counted is a noun, however much "containers" or "runs" look like verbs.
        heads = (at for at in words.free() if words[at - 1].text == "many" and words[at].text.endswith("s"))
        left += (at for at in heads if not words[at].is_filler and not self.names_rows(words[at].stem))
        left = sorted({*left, *filter(self._may_be_status, range(len(words.all)))})
        if left:
            # "How many calories has the soup?" asks for a fact that another file may have.
            is_fact = words[left[0] - 1].text in ("many", "much") and any(
                said.column == self._name_column for said in self.said
            )
            names = ", ".join(column.name for column in self._frame.columns[:20] if column.name)
            raise Unlinked(
                f"Nothing in {self._frame.name} matches “{words.written(left)}”. Its columns are {names}.",
                self.score - len(left) + 1 if self.score and not is_fact else 0,
            )

    def require_every_column(self) -> None:
        """A column that was named and not used would be a part of the question that is ignored."""
        conditioned = {said.column for said in self.said}
        for mention in self._columns:
            word = self.words[mention.places[-1]]
            is_idle = len(mention.places) == 1 and (
                self.names_rows(word.stem) or (word.stem in LIGHT and not mention.is_exact) or word.is_filler
            )
            is_idle |= (
                self._frame.columns[mention.column].kind == "date"
                and word.text.endswith("ed")
                and bool(self._frame.columns[mention.column].known.all())
            )
            is_idle |= word.text.endswith("ed") and self.is_ordinal(mention.column)
            is_idle |= mention.column == self._name_column
            if not is_idle and conditioned.isdisjoint(mention.columns):
                name = self._frame.columns[mention.column].name
                raise Unlinked(f"It is not clear what is asked about {name}.", self.score - 1)

    def _is_verb_of_rows(self, place: int) -> bool:
        """As "shipped" is of shipments."""
        word = self.words[place]
        return (
            word.text.endswith("ed")
            and len(word.stem) > 3
            and any(row.startswith(word.stem) for row in self._row_words)
        )

    def _may_be_status(self, place: int) -> bool:
        """ "Paid" is no idle verb in "how many were paid?" or "the paid orders", though no column has it."""
        word, before, after = (self.words[at] for at in (place, place - 1, place + 1))
        is_participle = word.text.endswith("ed") or word.text in ("paid", "sold", "won", "lost", "due")
        if (
            not is_participle
            or word.is_filler
            or word.text in MAKING
            or word.stem in self._about
            or self._is_verb_of_rows(place)
        ):
            return False
        if any(place in said.places for said in self.said) or (
            not any(place in one.places for one in self._columns if not one.is_exact) and place in self.words.taken
        ):
            return False
        is_passive = before.text in ("is", "are", "was", "were", "been") and after.text not in ("by", "to", "as", "for")
        is_of_rows = any(
            one.text in ("many", "number", "which") and self.names_rows_after(at)
            for at, one in enumerate(self.words.all)
        )
        return (is_passive and is_of_rows) or (
            self.names_rows(after.stem) and not after.is_filler and before.text in ("many", "of", "the", "for")
        )

    def names_rows(self, word: str) -> bool:
        return word in self._row_words or word in THINGS

    def are_rows_counted(self, place: int) -> bool:
        """Whether what follows "how many" is what each row is. A heading such as "Employees" does not make it so."""
        heads = [self.words[at] for at in range(place + (self.words[place].text != "headcount"), place + 4)]
        own = self._row_words | self._first_words if self.source.is_whole else self._first_words
        if any(word.text in ("rows", "records", "entries") or word.stem in own for word in heads):
            return True
        if heads[0].stem in _PEOPLE and not self._is_nameless and not self._first_words & (_PEOPLE | {"name"}):
            return False
        is_named = any(place + 1 in one.places and one.is_exact for one in self._columns)
        columns = (self._frame.columns[said.column] for said in self.said)
        is_narrowed = any(column.kind != "date" and not column.is_years for column in columns)
        return is_narrowed or (self.source.is_whole and is_named) or bool(self._is_nameless and self.said)

    def names_rows_after(self, place: int) -> bool:
        named = [at for one in self._columns if one.column == self._name_column for at in one.places]
        return any(self.names_rows(self.words[at].stem) or at in named for at in range(place + 1, place + 4))

    def names_one_row_after(self, place: int) -> bool:
        """As "the largest order" does."""
        return any(
            (self.words[at].stem in self._row_words - meaning("amount") and not self.words[at].text.endswith("s"))
            or self.words[at].text == "single"
            for at in range(place + 1, place + 3)
        )

    def use(self, among: list[int]) -> int | None:
        """The first of these columns that is named."""
        for mention in self._columns:
            if fitting := [at for at in mention.columns if at in among]:
                return self._settled(mention, fitting)
        return None

    def measure(self, counted_after: int | None) -> int | None:
        """The column of figures that is named, by its own name if any is."""
        numeric = [
            at for at, column in enumerate(self._frame.columns) if column.kind == "number" and not column.is_years
        ]
        own = [one for one in self._columns if set(one.columns) & set(numeric)]
        own = [
            one
            for one in own
            if not (
                len(one.places) == 1
                and self.words[one.places[0]].stem in self._row_words
                and name_stems(self._frame.columns[one.column].name)[1] & _IDENTIFIERS
            )
        ]
        if counted_after is not None:
            # In "how many orders were paid" the verb asks for no sum of money.
            heads = range(counted_after + 1, counted_after + 3)
            is_of_rows = any(
                self.words[at].stem in self._row_words | self._people() | (THINGS - meaning("name"))
                and self.words[at].text.endswith(("s", "le", "ff"))
                for at in heads
            )
            own = [one for one in own if not self.is_ordinal(one.column)]
            own = [
                one
                for one in own
                if (one.places[0] in heads and not (is_of_rows and one.places[0] > counted_after + 1))
                or (not is_of_rows and (one.is_exact or set(one.columns) <= set(self._quantities())))
            ]
        if not own:
            return None
        mention = min(
            own, key=lambda one: (not one.is_exact, self.words[one.places[0]].stem in self._row_words, one.places)
        )
        fitting = [at for at in mention.columns if at in numeric]
        fitting = self._narrowed(fitting, [one for one in own if one is not mention])
        return self._settled(mention, fitting)

    def two_measures(self) -> tuple[int, int] | None:
        own = [
            one
            for one in self._columns
            if one.is_exact and len(one.columns) == 1 and self._frame.columns[one.column].kind == "number"
        ]
        return (own[0].column, own[1].column) if len(own) == 2 and own[0].column != own[1].column else None

    def is_named_at(self, place: int, column: int) -> bool:
        name = name_stems(self._frame.columns[column].name)[0]
        return bool(name & (alike(self.words[place].stem) | {self.words[place].stem}))

    def product(self) -> tuple[int, int] | None:
        """The worth of a stock is its quantity times its price."""
        prices = columns_meaning(self._frame, frozenset(stems("price cost rate")), "number")
        quantities = [at for at in self._quantities() if at not in prices]
        has_own = columns_meaning(self._frame, meaning("amount") - frozenset(stems("cost sold")), "number")
        if has_own or len(prices) != 1 or len(quantities) != 1 or not self.words.has("value|worth|revenue"):
            return None
        self.words.take("value|worth|revenue")
        self._columns[:] = [one for one in self._columns if not set(one.columns) & {*prices, *quantities}]
        return quantities[0], prices[0]

    def quantity_after(self, place: int) -> int | None:
        """ "How many chairs" adds up a quantity, where "how many chair orders" counts rows."""
        said = next(
            (said for said in self.said if place < said.places[0] <= place + 2 and said.condition.op == "in"), None
        )
        quantities = self._quantities()
        if said is None or not quantities:
            return None
        end = said.places[-1]
        while any(other.places[0] == end + 1 and other.condition.op == "in" for other in self.said):
            end = next(other.places[-1] for other in self.said if other.places[0] == end + 1)
        following = self.words[end + 1]
        if (self.names_rows(following.stem) and not following.text.endswith("ed")) or any(
            one.places[0] == end + 1 and self._frame.columns[one.column].kind == "text" for one in self._columns
        ):
            return None
        if len(quantities) > 1:
            raise Unlinked(
                f"It could mean {' or '.join(self._frame.columns[at].name for at in quantities)}. Say which."
            )
        return quantities[0]

    def counted_kinds(self, place: int, *, is_distinct: bool) -> int | None:
        """ "How many customers" counts each once, in a table whose rows are something else."""
        for mention in self._columns:
            column = self._frame.columns[mention.column]
            is_head = (
                all(
                    self.words[at].is_filler or self.words[at].text in ("different", "distinct", "unique")
                    for at in range(place + 1, mention.places[0])
                )
                and 0 < mention.places[0] - place <= 3
            )
            is_kind = (
                column.kind == "text"
                and mention.is_exact
                and len(mention.places) >= len(name_stems(column.name)[1] - _IDENTIFIERS - {"name"})
                and not self._is_key(mention.column)
                and self.words[mention.places[-1]].stem not in self._row_words
            )
            is_free = all(said.column != mention.column for said in self.said)
            if is_head and (is_distinct or (is_kind and is_free and self.words[mention.places[-1]].text.endswith("s"))):
                return self._settled(mention, mention.columns)
        return None

    def grouping(self) -> tuple[int, Period | None] | None:
        """Such as "by region", "per month" or "in each office"."""
        words = self.words
        for place, word in enumerate(words.all):
            if word.text not in ("by", "per", "each", "every", *_ADVERBS) or place in words.taken:
                continue
            mention = next((one for one in self._columns if one.places[0] == place + 1), None)
            period = _ADVERBS.get(word.text) or _PERIODS.get(words[place + 1].stem)
            column = mention and self._frame.columns[mention.column]
            if (mention and column and self.names_rows(words[place + 1].stem) and self._is_key(mention.column)) or (
                not mention and word.text == "per" and self.names_rows(words[place + 1].stem)
            ):
                words.taken.add(place)
            elif mention and column and (column.kind != "number" or column.is_years):
                words.taken.add(place)
                self.is_grouped = True
                return self._settled(mention, mention.columns), None
            elif period and (dated := self._dated()) is not None:
                words.taken.update([place] if word.text in _ADVERBS else [place, place + 1])
                self.is_grouped = True
                return dated, period
        return None

    def asked(self) -> int | None:
        """The column whose cell a "which", "who", "when" or "where" asks for."""
        words, frame = self.words, self._frame
        lead = next(
            (
                at
                for at, word in enumerate(words.all)
                if word.text in ("which", "what", "who", "whose", "when", "where", "list", "name", "show")
            ),
            None,
        )
        if lead is None:
            return None
        text = words[lead].text
        self.asks_for_many = text in ("list", "show", "who") or words[lead + 1].text == "are"
        for mention in self._columns:
            between = range(lead + 1, mention.places[0])
            column = frame.columns[mention.column]
            is_next = mention.places[0] > lead and all(
                words[at].is_filler or words[at].text in _ORDER or any(at in said.places for said in self.said)
                for at in between
            )
            is_label = column.kind != "number" or column.is_years or (not between and text in ("which", "what"))
            if (
                is_next
                and is_label
                and len(between) < 5
                and (
                    text not in ("who", "when", "where")
                    or (len(between) > 1 and text == "who" and column.kind == "text")
                )
            ):
                self.asks_for_many |= words[mention.places[-1]].text.endswith("s") and not column.name.lower().endswith(
                    "s"
                )
                return self._settled(mention, mention.columns)
        if (period := _PERIODS.get(words[lead + 1].stem)) and (dated := self._dated()) is not None:
            words.taken.add(lead + 1)
            self.period_asked = period
            return dated
        if text == "when":
            return self._dated(or_years=True)
        if text == "where":
            places = columns_meaning(frame, meaning("office"), "text") or columns_meaning(
                frame, meaning("region") | meaning("country"), "text"
            )
            return places[0] if len(places) == 1 else None
        if text in ("who", "whose"):
            free = [
                at
                for at, column in enumerate(frame.columns)
                if column.kind == "text" and all(said.column != at for said in self.said)
            ]
            named = self.use(
                [
                    at
                    for at in free
                    if any(
                        at in one.columns and not self.names_rows(words[one.places[0]].stem) for one in self._columns
                    )
                ]
            )
            for kinds in (
                meaning("name") | frozenset(stems("player athlete driver rider winner author")),
                meaning("owner"),
                meaning("customer") | meaning("supplier"),
            ):
                people = [at for at in columns_meaning(frame, kinds, "text") if at in free]
                if named is None and len(people) == 1:
                    return people[0]
            return named
        return None

    def asks_for_row(self) -> bool:
        """It wants a row named, and says no column to name it by."""
        words = self.words
        for at, word in enumerate(words.all):
            nouns = [
                words[place]
                for place in range(at + 1, at + 5)
                if self.names_rows(words[place].stem) and not words[place].is_filler
            ]
            if word.text in ("which", "who", "list", "show") or (
                word.text == "what" and nouns and nouns[0] == words[at + 1]
            ):
                self.asks_for_many |= any(noun.text.endswith(("s", "ple", "aff")) for noun in nouns)
                return True
        return False

    def shown_column(self) -> int:
        """What a row goes by."""
        if (named := self.label_mention(any_kind=True)) is not None:
            return named
        texts = [at for at, column in enumerate(self._frame.columns) if column.kind == "text"]
        keys = [at for at in texts if self._is_key(at)]
        if not keys and not (texts and len(self._frame.columns[texts[0]].texts) > self._frame.size / 2):
            raise Unlinked("No column names the rows. Say which to show.")
        return (keys or texts)[0]

    def label_mention(self, *, any_kind: bool = False) -> int | None:
        conditioned = {said.column for said in self.said if said.is_exact}
        own = [
            one
            for one in self._columns
            if (any_kind or self._frame.columns[one.column].kind != "number") and not conditioned & set(one.columns)
        ]
        if self.words.has("^who"):
            own = [one for one in own if self._frame.columns[one.column].kind == "text"]
        if not own:
            return None
        mention = min(
            own,
            key=lambda one: (
                self.names_rows(self.words[one.places[-1]].stem) and len(one.places) == 1,
                not one.is_exact,
            ),
        )
        fitting = mention.columns
        fitting = self._narrowed(fitting, [one for one in own if one is not mention])
        self.asks_for_many |= self.words[mention.places[-1]].text.endswith("s") and not self._frame.columns[
            fitting[0]
        ].name.lower().endswith("s")
        return self._settled(mention, fitting)

    def _narrowed(self, fitting: list[int], others: list[Mention]) -> list[int]:
        """Words that stand apart may be of one column's name."""
        for other in others:
            if both := [at for at in fitting if at in other.columns]:
                fitting = both
                self._columns.remove(other)
        return fitting

    def _settled(self, mention: Mention, fitting: list[int]) -> int:
        if len(fitting) > 1:
            keys = [
                at
                for at in fitting
                if self._is_key(at) and name_stems(self._frame.columns[at].name)[1] & (_IDENTIFIERS | {"name"})
            ]
            if not keys:
                names = " or ".join(self._frame.columns[at].name for at in fitting)
                raise Unlinked(f"“{self.words.written(mention.places)}” could mean {names}. Say which.")
            fitting = keys
        self._columns.remove(mention)
        return fitting[0]

    def _dated(self, *, or_years: bool = False) -> int | None:
        dated = [
            at
            for at, column in enumerate(self._frame.columns)
            if column.kind == "date" or (or_years and column.is_years)
        ]
        named = self.use(dated)
        return named if named is not None else dated[0] if len(dated) == 1 else None

    def _quantities(self) -> list[int]:
        return columns_meaning(self._frame, meaning("quantity"), "number")

    def _not_its_money(self) -> frozenset[str]:
        """The Amount of what was bought is no revenue."""
        is_sold = columns_meaning(self._frame, meaning("customer")) or self._row_words & frozenset(stems("order sale"))
        return frozenset() if is_sold else frozenset(stems("revenue sales turnover"))

    def _people(self) -> frozenset[str]:
        """Words for the rows of a list of people. Elsewhere "people" may be an attendance or a population."""
        has_count = columns_meaning(self._frame, alike(stems("people")[0]), "number")
        return frozenset() if has_count else meaning("name")

    def is_ordinal(self, at: int) -> bool:
        """Its numbers rank or name the rows, and measure nothing."""
        core = name_stems(self._frame.columns[at].name)[1]
        return (
            bool(core)
            and ((core <= RANKS | _IDENTIFIERS | self._row_words and not core <= self._row_words) or "id" in core)
        ) or self._frame.columns[at].name == "#"

    @cached_property
    def _name_column(self) -> int | None:
        texts = [at for at, column in enumerate(self._frame.columns) if column.kind == "text"]
        return next((at for at in texts[:2] if self._is_key(at)), None)

    def _is_key(self, at: int) -> bool:
        return len(self._frame.columns[at].texts) >= 0.9 * self._frame.size

    def _first_mention(self) -> Mention | None:
        return min(self._columns, key=lambda mention: mention.places, default=None)


def _negated(frame: Frame, word: re.Match[str]) -> str:
    """ "Unpaid" is "not paid", unless the table has the word itself."""
    own = word[0].lower()
    is_own = any(
        own in column.name.lower() or (column.kind == "text" and own in column.folded) for column in frame.columns
    )
    return word[0] if is_own else f"not {word[1]}"
