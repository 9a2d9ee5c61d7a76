"""Searches for the right thing, and not a similar one: the question's names, identifiers, periods and files decide."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from citewell.search.context import Context
from citewell.search.keywords import Mask
from citewell.search.links import Links
from citewell.search.ranking import Hits, Ranking, best_first
from citewell.search.rewording import Rewording
from citewell.search.synonyms import in_another_sense, in_words_of, other_wordings, swaps_in, telling_terms
from citewell.search.targets import ABOUT_FROM, HAS_A_SUBJECT_FROM, NAMED_FROM, Target, target_of, year_of
from citewell.search.view import LONG_FILE, View
from citewell.text.changes import is_past
from citewell.text.specifics import Specific, specifics_in
from citewell.text.words import key_terms, terms
from citewell.work.budget import Budget

_CLOSEST = 20
_ROWS_WEIGHED = 60
_ROWS_FOR_EACH = 20
# What a passage's first score loses for each thing of the question that it lacks.
MISS_COST = 0.5
_OTHER_WORDINGS = 3
_SAME_TABLE, _OTHER_SENSE, _OLDER = 0.85, 0.5, 0.9
_ALIKE_WITHIN = 0.15
_EARLIER_PERIOD_WORTH = 0.3
_BEFORE_A_PARTY = re.compile(r"\b(?:did|does) $|^who\b.*\b(?:of|at|runs|audits) $", re.IGNORECASE)
_A_PAPER = r"(?:\S+ ){0,4}?(?:agreement|contract|lease|nda|deed|deal|letter|report|filing|policy|handbook|manual)"
_FISCAL_YEAR = re.compile(r"\bFY ?['’]?(?:20|(?=19\d\d))?(\d\d|19\d\d)(?![\d])", re.IGNORECASE)


class Wording(NamedTuple):
    """A question, as it has been understood so far."""

    text: str
    specifics: Sequence[Specific]
    is_english: bool
    today: date
    is_plain: bool = True
    """It asks for one fact in few words. One that tells a story has names that are not its subject."""


class Focus:
    def __init__(self, view: View, wording: Wording, budget: Budget, context: Context | None = None) -> None:
        self.view = view
        self.context = context = context or Context()
        self.links = Links(view)
        self._budget = budget
        self._has_synonyms = wording.is_english and wording.is_plain
        rewording = Rewording(view, wording.text)
        if wording.is_english:
            rewording.respell(wording.specifics)
        self.ranking = self._ranked(rewording.text)
        """The whole scope, ranked with no regard to the targets."""
        closest = list(islice(self.ranking.hits, _CLOSEST))
        plain_names = []
        if all(one.kind != "name" or one.written.isupper() for one in wording.specifics):
            plain_names = self._plain_names(rewording.text, wording.specifics, closest)
            if wording.is_english:
                rewording.capitalise(one.written for one in plain_names)
        respelled = rewording.text
        rewording.spell_out([view.evidence(row) for row in closest])
        if rewording.text != respelled:
            self.ranking = self._ranked(rewording.text)
        self.question = rewording.text
        """In the files' own words."""
        self.reworded = rewording.applied_to
        self.informed_by = sorted(rewording.sources)
        specifics = wording.specifics if respelled == wording.text else specifics_in(respelled, wording.today)
        # A file may give capitals to what is no name, so one that only the files show binds nothing.
        shown = {one.written for one in plain_names}
        specifics = [*plain_names, *(one for one in specifics if not any(one.written in name for name in shown))]
        specifics = list(self._with_short_names(specifics, respelled))
        subject_from = HAS_A_SUBJECT_FROM if wording.is_plain else LONG_FILE
        self.targets = [target_of(one, self.links, subject_from) for one in (*specifics, *context.specifics)]

    @cached_property
    def unmatched(self) -> list[str]:
        return [target.specific.written for target in self.targets if target.specific.is_firm and not target.exists]

    @cached_property
    def is_ruled_out(self) -> bool:
        """No file can answer. A missing name does not settle it while the files have the question's other names."""
        firm = [target for target in self.targets if target.specific.is_firm]
        has_a_name = any(target.exists for target in firm if target.specific.kind == "name")
        listed = self.listed() if any(target.exists for target in self.listed()) else []
        return any(not (t.exists or t in listed or (has_a_name and t.specific.kind == "name")) for t in firm)

    def listed(self) -> list[Target]:
        """The targets that stand side by side, as in "A and B". No one passage need have them all."""
        return [target for target in self.targets if target.specific.is_listed]

    def fit(self, row: int) -> float:
        """How many of the targets the passage has, or its file is about."""
        preferred = self.context.files.get(self.view.file_rows_at(row), 0) + self.context.passages.get(row, 0)
        return preferred + sum(
            worth * (target.in_file(row) if target.is_subject_at(row) else target.fit(row))
            for target, worth in self._worths.items()
        )

    def narrowed(self) -> Ranking:
        """Passages that lack a target fall behind. In a long file about the targets, the other words rank."""
        ranking = self.ranking
        if not (self._worths or self.context.files or self.context.passages) or not self._candidates:
            return ranking
        if self.homes:
            ranking = self._ranked(
                self._without_subjects(self.question, self.homes[0].start), self.view.mask_of(self.homes)
            )
            others = {row: score / 2 for row, score in self._candidates.items() if row not in ranking.hits}
            scores = self._varied(dict(islice(ranking.hits.items(), _ROWS_WEIGHED)), key_terms(ranking.query)) | others
        else:
            scores = self._candidates
        fits = {row: self.fit(row) for row in scores}
        best = max(fits.values())
        ranking = ranking.starting_from({row: scores[row] - MISS_COST * (best - fits[row]) for row in scores})
        ranking.worded_for = lambda row: _for_search(self.context.before(self.worded_for(row, self.question)))
        return ranking

    def _varied(self, hits: Hits, asked: Sequence[str]) -> Hits:
        """A long table repeats its column names in every passage, and would crowd out the one sentence that answers."""
        seen: Counter[str | None] = Counter()
        scores = {}
        for row, score in hits.items():
            columns = self.view.evidence(row).columns
            scores[row] = score * (_SAME_TABLE ** seen[columns] if columns else 1)
            scores[row] *= _OLDER ** (self.is_about_now and self.editions_after(row) ** 0.5)
            scores[row] *= _OTHER_SENSE if in_another_sense(asked, self.links.node(row).text) else 1
            seen[columns] += 1
        return scores

    def worded_for(self, row: int, question: str, part: str = "") -> str:
        """As that passage or part would put it: in its words, and without what its file takes for granted."""
        node = self.links.node(row)
        text, own = (part, frozenset(terms(part))) if part else (node.text, node.terms)
        if not part and self.view.is_in_long_file(row):
            # Its title has the name, and its sentences say "we".
            text = self.view.evidence(row).text
        return in_words_of(self._without_subjects(question, row, text), own if self._has_synonyms else ())

    @cached_property
    def homes(self) -> list[range]:
        """The files that the question is about, when it names one, or when they are long and go by its names."""
        named = [rows for target in self.targets if target.specific.kind == "file" for rows in target.files()]
        if named:
            return named
        files = {self.view.file_rows_at(row) for row in self._candidates}
        files |= {rows for target in self._worths if not target.specific.period for rows in target.files()}
        # Names come first: another company's report of the right year is no home.
        for is_period in (False, True):
            worths = {t: worth for t, worth in self._worths.items() if bool(t.specific.period) == is_period}
            about = {rows: sum(worth * t.in_file(rows.start) for t, worth in worths.items()) for rows in files}
            if worths and max(about.values(), default=0) >= ABOUT_FROM * max(worths.values()):
                files = {rows for rows in files if about[rows] >= max(about.values()) - _ALIKE_WITHIN}
            elif worths and not is_period:
                return []
        is_about = all(any(target.is_subject_at(rows.start) for target in self._worths) for rows in files)
        return sorted(files, key=min) if is_about else []

    def has_closer_home(self, row: int) -> bool:
        """Another file is more surely about a name of the question: it has it in its title, say."""
        return any(one.in_file(rows.start) > one.in_file(row) for one in self.names for rows in self.homes)

    @cached_property
    def names(self) -> list[Target]:
        return [target for target in self._worths if target.specific.kind == "name"]

    def granted_at(self, row: int) -> list[str]:
        """The terms of the targets that the passage is about without saying so."""
        return key_terms(" ".join(one.specific.written for one in self.targets if one.is_subject_at(row)))

    def editions_after(self, row: int) -> int:
        """How many later years have a file on the same subject."""
        own = self._years.get(self.view.file_rows_at(row))
        return len({year for year in self._years.values() if year > own}) if own else 0

    @cached_property
    def is_about_now(self) -> bool:
        """It has no period and no past tense, so the latest report speaks for its subject."""
        return not is_past(self.question) and not any(target.specific.period for target in self.targets)

    @cached_property
    def _years(self) -> dict[range, str]:
        return {rows: year_of(self.view.attributes_at(rows.start)) for rows in self.homes}

    @cached_property
    def has_long_homes(self) -> bool:
        return bool(self.homes) and all(self.view.is_in_long_file(rows.start) for rows in self.homes)

    @cached_property
    def _worths(self) -> dict[Target, float]:
        """Of several periods the latest picks the file, since a report also covers the years before its own."""
        found = [target for target in self.targets if target.exists]
        ends = {t: t.specific.period.last for t in found if t.specific.period and t.specific.period.last}
        return {t: _EARLIER_PERIOD_WORTH if t in ends and ends[t] < max(ends.values()) else 1 for t in found}

    @cached_property
    def _candidates(self) -> Hits:
        """The best passages overall, those with most of the targets, and the best in the files that each target has."""
        view, ranking = self.view, self.ranking
        rows = list(islice(ranking.hits, _ROWS_WEIGHED))
        keywords = {phrase: 1.0 for target in self._worths for phrase in target.phrases}
        rows += view.matching(keywords, _ROWS_FOR_EACH * 2)[0].tolist()
        for target in self._worths:
            if files := target.files():
                rows += islice(ranking.among(view.mask_of(files), _ROWS_FOR_EACH), _ROWS_FOR_EACH)
            elif target.specific.kind == "identifier":
                having = view.matching(dict.fromkeys(target.phrases, 1), _ROWS_FOR_EACH * 5)[0].tolist()
                rows += islice(filter(target.in_passage, having), _ROWS_FOR_EACH)
        if self.context.files:
            rows += islice(ranking.among(view.mask_of(self.context.files), _ROWS_FOR_EACH), _ROWS_FOR_EACH)
        rows = list(dict.fromkeys([*rows, *self.context.passages]))
        return best_first(rows, [ranking.first_score(row) for row in rows])

    def _ranked(self, question: str, among: Mask | None = None) -> Ranking:
        """With the other wordings that the files use most."""
        wordings = dict(other_wordings(question)) if self._has_synonyms else {}
        phrases = {words: tuple(telling_terms(words)) for words in wordings}
        uses = {words: len(self.view.matching({phrases[words]: 1}, _CLOSEST, among)[0]) for words in wordings}
        used = sorted(filter(uses.get, uses), key=lambda words: -uses[words])[:_OTHER_WORDINGS]
        texts = (question, *(wordings[words] for words in used))
        query, *also = (_for_search(self.context.before(text)) for text in texts)
        ranking = Ranking(self.view, query, self._budget, among=among, also=also)
        ranking.worded_for = lambda row: in_words_of(query, self.links.node(row).terms if self._has_synonyms else ())
        return ranking

    def _without_subjects(self, question: str, row: int, text: str = "") -> str:
        """Every passage of a file is about its name and its year, so they would only favour those that repeat them.

        What `text` has stays.
        """
        rest = question
        for target in self._worths:
            is_second = target in self.names and any(one.in_file(row) > target.in_file(row) for one in self.names)
            if is_second and not (target.is_subject_at(row) and target.alias_at(row)):
                # A report on Acme keeps mentioning the U.S., and does not take that for granted.
                continue
            written = rf"(?<!\w){re.escape(target.specific.written)}(?!\w)"
            if target.is_subject_at(row) and not target.specific.period:
                # In "the Acme agreement" it only says which one.
                rest = re.sub(rf"(?i)(?<=\bthe ){written}(?: and)? (?={_A_PAPER})", "", rest)
            if target.in_file(row) < NAMED_FROM and re.search(rf"(?i)\bthe {written}", rest):
                # A file may keep mentioning the Board, and never calls that "we".
                continue
            if not target.is_subject_at(row) or target.in_text(text) == 1:
                continue
            if target.specific.period:
                rest = re.sub(rf"(?i)\s*(?:\b(?:in|for|of|during|at|as|the|end) )*{written}", "", rest)
                continue
            alias = target.alias_at(row)
            called = alias if alias and text and alias in text else "company"
            rest = re.sub(rf"(?i)(?:\bthe )?{written}", f"the {called}".replace("\\", ""), rest)
        rest = re.sub(r" (?:between|with|by) the company and the company", "", rest)
        return rest if set(key_terms(rest)) - {"compani"} else question

    def _with_short_names(self, specifics: Iterable[Specific], question: str) -> Iterator[Specific]:
        """In "the CFO of IBM", one word in capitals stands for others, and one is a name that the answer must have."""
        for one in specifics:
            is_short = one.written.isupper() and not one.period and f"({one.written})" not in self.question
            if is_short and swaps_in(one.written):
                continue
            is_a_party = is_short and not one.is_firm and _BEFORE_A_PARTY.search(question, 0, one.start)
            yield one._replace(kind="name", is_firm=True) if is_a_party else one

    def _plain_names(self, question: str, known: Sequence[Specific], closest: Iterable[int]) -> list[Specific]:
        """Names that were typed in lower case or open the question: the files give them capitals, always."""
        nodes = [self.links.node(row) for row in closest]
        asked = self.links.question(question)
        names = {name.plain: name for node in nodes for name in node.names if asked.says(name)}
        found: list[Specific] = []
        for name in sorted(names.values(), key=lambda name: -len(name.plain)):
            at = re.search(rf"(?<!\w){re.escape(name.written)}(?!\w)", question, re.IGNORECASE)
            if not at or any(one.start < at.end() and at.start() < one.end for one in [*known, *found]):
                continue
            if re.search(r"(?i)\b(?:which|what) $", question[: at.start()]):
                # In "which city", the word says what is asked for.
                continue
            as_a_word = rf"\s{name.plain}[\s.,]" + f"|{name.written}:" * name.written.isalpha()
            is_wordy = name.written.replace(" ", "").isalpha()
            if not (is_wordy and any(re.search(as_a_word, node.text) for node in nodes)):
                found.append(Specific("name", name.written, at.start(), is_firm=False))
        return found


def _for_search(question: str) -> str:
    """Keywords and models both miss the year in "FY22"."""
    return _FISCAL_YEAR.sub(lambda year: f"fiscal {'20' * (len(year[1]) == 2)}{year[1]} ", question).replace("  ", " ")
