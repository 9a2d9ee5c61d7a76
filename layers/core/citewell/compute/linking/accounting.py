"""The check that a reading ignores no part of its question. A figure that does is the worst result."""

from citewell.compute.linking.linked import Linked
from citewell.compute.linking.mentions import Mention
from citewell.compute.linking.readings import Unlinked
from citewell.compute.linking.words import LIGHT, MAKING, OUTCOMES

_MAX_COLUMNS_NAMED = 20


def require_every_word(linked: Linked) -> None:
    words, roles = linked.words, linked.roles
    left = [at for at in range(len(words.all)) if _is_unknown(linked, at) or _may_be_status(linked, at)]
    if left:
        # "How many calories has the soup?" asks for a fact that another file may have.
        names_a_row = any(said.column == roles.name_column for said in linked.said)
        is_fact = names_a_row and words[left[0] - 1].text in ("many", "much")
        names = ", ".join(column.name for column in roles.columns[:_MAX_COLUMNS_NAMED] if column.name)
        raise Unlinked(
            f"Nothing in {roles.frame.name} matches “{words.written(left)}”. Its columns are {names}.",
            linked.score - len(left) + 1 if linked.score and not is_fact else 0,
        )


def require_every_column(linked: Linked) -> None:
    conditioned = {said.column for said in linked.said}
    for mention in linked.mentions:
        if conditioned.isdisjoint(mention.columns) and not _is_idle(linked, mention):
            name = linked.roles.columns[mention.column].name
            raise Unlinked(f"It is not clear what is asked about {name}.", linked.score - 1)


def _is_unknown(linked: Linked, place: int) -> bool:
    word, roles = linked.words[place], linked.roles
    if place in linked.words.taken or word.is_filler:
        return False
    # In "production servers" and "sales staff" it picks out some of the rows, whatever else it could mean.
    following = linked.words[place + 1]
    is_modifier = following.stem in roles.row_words and following.is_plural and not word.is_participle
    if (
        is_modifier
        and linked.words[place - 1].text in ("many", "of", "the")
        and word.stem not in roles.about | roles.row_words
    ):
        return True
    if roles.names_rows(word.stem):
        return False
    # What is counted is a noun, however much "containers" or "runs" look like verbs.
    is_counted = linked.words[place - 1].text == "many" and word.is_plural
    return is_counted or not (word.stem in LIGHT | roles.about or _is_verb_of_rows(linked, place))


def _is_verb_of_rows(linked: Linked, place: int) -> bool:
    """As "shipped" is of shipments."""
    word = linked.words[place]
    return (
        word.is_participle and len(word.stem) > 3 and any(row.startswith(word.stem) for row in linked.roles.row_words)
    )


def _may_be_status(linked: Linked, place: int) -> bool:
    """In "how many were paid?" and "the paid orders" the verb picks out rows, though no column has it."""
    words, roles = linked.words, linked.roles
    word, before, after = words[place], words[place - 1].text, words[place + 1]
    if place in words.taken and not any(place in one.places for one in linked.mentions if not one.is_exact):
        return False
    if word.stem in OUTCOMES and not roles.is_nameless and _counts_rows(linked):
        return True
    is_of_all = word.is_filler or word.text in MAKING or word.stem in roles.titles or _is_verb_of_rows(linked, place)
    if is_of_all or not word.is_participle:
        return False
    is_passive = before in ("is", "are", "was", "were", "been") and after.text not in ("by", "to", "as", "for")
    is_adjective = before in ("many", "of", "the", "for") and roles.names_rows(after.stem) and not after.is_filler
    return is_adjective or (is_passive and _counts_rows(linked))


def _counts_rows(linked: Linked) -> bool:
    words = linked.words
    cues = [
        at + (word.text == "number") for at, word in enumerate(words.all) if word.text in ("many", "number", "which")
    ]
    return any(linked.roles.names_rows(words[at + 1].stem) for at in cues) and not words.has(
        "most|least|highest|lowest"
    )


def _is_idle(linked: Linked, mention: Mention) -> bool:
    """Its words would stand in the question if the table had no such column."""
    roles, at = linked.roles, mention.column
    word, column = linked.words[mention.places[-1]], roles.columns[at]
    if at == roles.name_column:
        return True
    if word.is_participle and (roles.is_ordinal(at) or (column.kind == "date" and column.known.all())):
        return True
    is_measure = at in roles.figures and mention.is_exact and not roles.is_ordinal(at) and word.stem not in roles.about
    is_verb = word.stem in LIGHT and not mention.is_exact
    return len(mention.places) == 1 and (word.is_filler or is_verb or (roles.names_rows(word.stem) and not is_measure))
