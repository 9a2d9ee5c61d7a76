from itertools import combinations

import pytest

from citewell.graph.communities import _links, detect
from citewell.graph.duplicates import likely_duplicates
from citewell.graph.entities import Entities
from citewell.graph.merges import Merge, survivors
from citewell.graph.notes import CommunityNote, FileNote, NotedEntity, NotedRelationship, Notes
from citewell.graph.occurrences import Mentioning, Occurrences, id_of, key_of
from citewell.text.evidence import Evidence

BILLING = ["Priya Raman", "Billing", "Ledger", "Lisbon"]
FLEET = ["Tom Baker", "Fleet", "Depot"]


def graph(*passages, notes=(), merges=()):
    """Each passage is a list of names, and a file of its own."""
    held = Notes()
    for note in notes:
        held.add(note)
    mentioning = (
        Mentioning(row, Evidence(text=" met ".join(names), score=0, file_id=f"fil_{row}"), names)
        for row, names in enumerate(passages)
    )
    return Entities(Occurrences(mentioning, held), survivors(merges))


def ids(*names):
    return [id_of(key_of(name)) for name in names]


def merge(target, *sources, **fields):
    return Merge(partition="p", target=ids(target)[0], sources=ids(*sources), **fields)


def names(entities):
    return [entity.name for entity in entities]


def summary(members, files):
    return CommunityNote(name="Payments", summary="They bill.", members=ids(*members), files=files)


def test_case_accents_punctuation_and_the_article_make_no_new_entity():
    (entity,) = graph(["Café Noir"], ["the CAFE-noir"], ["Café Noir"]).by_id.values()
    assert (entity.name, entity.files) == ("Café Noir", 3)


def test_a_noted_name_counts_only_where_the_passage_has_it_as_whole_words():
    noted = [NotedEntity(name=name, type="person") for name in ("Ann", "Annabel Lee", "Alex Example", "東京")]
    stated = [NotedRelationship(source="Annabel Lee", target="Alex Example", type="knows")]
    entities = graph(
        ["Annabel Lee", "在東京都"], notes=[FileNote(file_id="fil_0", entities=noted, relationships=stated)]
    )
    assert {e.name for e in entities.by_id.values() if e.type == "person"} == {"Annabel Lee", "東京"}
    assert {r.type for r in entities.relationships(entities.find("annabel lee"))} == {"mentioned_with"}


def test_merges_chain_and_merging_back_makes_no_cycle():
    merges = [merge("B", "A"), merge("C", "B"), merge("A", "C")]
    (entity,) = graph(["A"], ["B"], ["C"], merges=merges).by_id.values()
    assert (entity.name, entity.aliases, entity.files) == ("C", ["A", "B"], 3)


def test_a_merge_outlives_its_target_under_a_name_that_is_still_there():
    (entity,) = graph(["A"], ["B"], merges=[merge("Gone", "A", "B")]).by_id.values()
    assert (entity.name, entity.aliases) == ("A", ["B"])


def test_names_that_are_mentioned_together_form_a_community():
    found = detect(graph(BILLING, BILLING, FLEET, FLEET, ["Lisbon", "Depot"], ["Alone"]))
    assert [set(names(community.members)) for community in found] == [set(BILLING), set(FLEET)]


def test_entities_outside_the_core_join_their_neighbours(monkeypatch):
    monkeypatch.setattr("citewell.graph.communities._CORE_ENTITIES", 2)
    found = detect(graph(BILLING, BILLING[:2], FLEET))
    assert [set(names(community.members)) for community in found] == [set(BILLING), set(FLEET)]


def test_links_grow_with_the_mentions_and_not_with_their_pairs():
    links = _links(graph([f"Name{number}" for number in range(1000)]), ())
    assert sum(map(len, links.values())) <= 6 * 1000


@pytest.mark.parametrize(
    ("note", "shown"),
    [
        (summary(BILLING, ["fil_0"]), True),
        (summary(BILLING[:3], ["fil_0"]), True),
        (summary(BILLING[:2], ["fil_0"]), False),
        (summary(BILLING, ["fil_0", "fil_hidden"]), False),
    ],
)
def test_a_summary_shows_only_on_much_the_same_community_with_all_its_files_visible(note, shown):
    (community,) = detect(graph(BILLING, notes=[note]))
    assert (community.name == "Payments") is shown


def test_likely_duplicates_are_suggested_and_near_misses_are_not():
    alike = [
        ("Acme", "Acme Inc."),
        ("Post Gres", "Postgres"),
        ("Raman Priya", "Priya Raman"),
        ("SRE", "Site Reliability Engineering"),
    ]
    apart = ["v1.11", "v11.1", "Big Red Dog", "Blue River Dam", "db-1", "db-2"]
    entities = graph(*alike, *combinations(apart, 2)).by_id.values()
    assert {frozenset(names(group.entities)) for group in likely_duplicates(entities)} == set(map(frozenset, alike))
