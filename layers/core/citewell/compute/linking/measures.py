"""What a question counts or adds up: rows, the different values of a column, or a column of figures."""

from citewell.compute.linking.conditions import money_columns
from citewell.compute.linking.linked import Linked
from citewell.compute.linking.mentions import Mention, columns_meaning
from citewell.compute.linking.readings import Unlinked
from citewell.compute.linking.words import IDENTIFIERS, ROW_NAMES, THINGS, meaning, stem, stems

_PEOPLE = next(line for line in ROW_NAMES if stem("staff") in line)
_PRODUCT_WORTH = 1.5


def named_measure(linked: Linked, counted_after: int | None) -> int | None:
    """The column of figures that is named, by its own name if any is. `counted_after` is the place of "how many"."""
    words, roles = linked.words, linked.roles

    def is_row_word(one: Mention) -> bool:
        return words[one.places[0]].stem in roles.row_words

    own = [one for one in linked.mentions if set(one.columns) & set(roles.figures)]
    own = [
        one for one in own if not (len(one.places) == 1 and is_row_word(one) and roles.name(one.column) & IDENTIFIERS)
    ]
    if counted_after is not None:
        own = [one for one in own if not roles.is_ordinal(one.column) and _is_counted(linked, one, counted_after)]
    if not own:
        return None
    mention = min(own, key=lambda one: (not one.is_exact, is_row_word(one), one.places))
    return linked.settle(mention, [at for at in mention.columns if at in roles.figures], own)


def _is_counted(linked: Linked, mention: Mention, cue: int) -> bool:
    """In "how many orders were paid" the verb asks for no sum of money."""
    words, roles = linked.words, linked.roles
    rows = roles.row_words | roles.people_words | (THINGS - meaning("name"))
    if any(words[at].stem in rows and words[at].is_plural for at in (cue + 1, cue + 2)):
        return mention.places[0] == cue + 1
    return mention.places[0] in (cue + 1, cue + 2) or mention.is_exact or set(mention.columns) <= set(roles.quantities)


def usual_measure(linked: Linked) -> int:
    """The one that goes without saying."""
    words, roles = linked.words, linked.roles
    if len(roles.ranks) == 1 and words.has("best|top|worst|better|worse"):
        return roles.ranks[0]
    figures = [at for at in roles.figures if not roles.is_ordinal(at)]
    totals = [at for at in figures if roles.name(at) == {"total"}]
    is_particular = words.has(r"(?:tall|long|short|old|young|heavi|light|cheap|fast|slow|quick)e(?:r|st)")
    if is_particular or (linked.guess and not totals and words.has("most|least|fewest|more|fewer|many")):
        raise Unlinked("No column has that figure.")
    for choice in (totals, figures, money_columns(roles.frame), roles.main_of(figures, is_general=True)):
        if len(choice) == 1:
            return choice[0]
    raise Unlinked(f"It does not say which figure is meant. The table has {roles.listed(figures, ', ') or 'none'}.")


def two_measures(linked: Linked) -> list[int]:
    """The two columns of figures that are named, if just two are."""
    own = [
        one.column
        for one in linked.mentions
        if one.is_exact and one.columns[1:] == [] and one.column in linked.roles.figures
    ]
    return own if len(own) == len(set(own)) == 2 else []


def product(linked: Linked) -> tuple[int, int] | None:
    """The worth of a stock is its quantity times its price."""
    frame = linked.roles.frame
    prices = columns_meaning(frame, frozenset(stems("price cost rate")), "number")
    quantities = [at for at in linked.roles.quantities if at not in prices]
    quantities = [at for at in quantities if any(at in one.columns for one in linked.mentions)] or quantities
    has_own = columns_meaning(frame, meaning("amount") - {"cost"}, "number")
    if has_own or len(prices) != 1 or len(quantities) != 1 or not linked.words.has("value|worth|revenue"):
        return None
    linked.words.take("value|worth|revenue")
    linked.score += _PRODUCT_WORTH
    linked.mentions[:] = [one for one in linked.mentions if not set(one.columns) & {*prices, *quantities}]
    return quantities[0], prices[0]


def quantity_after(linked: Linked, cue: int) -> int | None:
    """The column that "how many chairs" adds up, where "how many chair orders" counts rows."""
    roles = linked.roles
    ends = {said.places[0]: said.places[-1] for said in linked.said if said.condition.op == "in"}
    end = ends.get(cue + 1) or ends.get(cue + 2)
    if end is None or not roles.quantities:
        return None
    while end + 1 in ends:
        end = ends[end + 1]
    following = linked.words[end + 1]
    is_named = any(one.places[0] == end + 1 and one.column in roles.texts for one in linked.mentions)
    if is_named or (roles.names_rows(following.stem) and not following.is_participle):
        return None
    if len(roles.quantities) > 1:
        raise Unlinked(f"It could mean {roles.listed(roles.quantities)}. Say which.")
    return roles.quantities[0]


def counted_kinds(linked: Linked, cue: int, *, is_distinct: bool) -> int | None:
    """The column whose values "how many customers" counts once each, in a table whose rows are something else."""
    words, roles = linked.words, linked.roles
    for mention in linked.mentions:
        at, last = mention.column, words[mention.places[-1]]
        between = [words[place] for place in range(cue + 1, mention.places[0])]
        is_head = 0 < mention.places[0] - cue <= 3
        is_head &= all(word.is_filler or word.text in ("different", "distinct", "unique") for word in between)
        is_whole_name = mention.is_exact and len(mention.places) >= len(roles.name(at) - IDENTIFIERS - {"name"})
        is_kind = at in roles.texts and not roles.is_key(at) and last.is_plural and last.stem not in roles.row_words
        if is_head and (is_distinct or (is_whole_name and is_kind and all(said.column != at for said in linked.said))):
            return linked.settle(mention, mention.columns)
    return None


def are_rows_counted(linked: Linked, cue: int) -> bool:
    """Whether what follows "how many" is what each row is. A heading such as "Employees" does not make it so."""
    words, roles, is_whole = linked.words, linked.roles, linked.source.is_whole
    heads = [words[at] for at in range(cue + (words[cue].text != "headcount"), cue + 4)]
    own = roles.row_words | roles.first_words if is_whole else roles.first_words
    if any(word.text in ("rows", "records", "entries") or word.stem in own for word in heads):
        return True
    if heads[0].stem in _PEOPLE and not roles.is_nameless and not roles.first_words & (_PEOPLE | {"name"}):
        return False
    is_named = is_whole and any(cue + 1 in one.places and one.is_exact for one in linked.mentions)
    is_named |= is_whole and any(words[cue + 1].stem in roles.name(said.column) for said in linked.said)
    return is_named or any(roles.is_nameless or said.column not in roles.times for said in linked.said)
