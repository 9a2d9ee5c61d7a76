from itertools import combinations

import pytest

from citewell.graph.communities import _links, detect
from citewell.graph.duplicates import likely_duplicates
from citewell.graph.entities import Entities
from citewell.graph.merges import Merge, survivors
from citewell.graph.notes import CommunityNote, FileNote, NotedEntity, NotedRelationship, Notes
from citewell.graph.occurrences import Mentioning, occurrences_in
from citewell.graph.visible import occurrences_seen
from citewell.text.names import id_of, key_of

BILLING = ["Priya Raman", "Billing", "Ledger", "Lisbon"]
FLEET = ["Tom Baker", "Fleet", "Depot"]


def graph(*passages, notes=(), merges=()):
    """Each passage is a list of names, and a file of its own."""
    held = Notes()
    for note in notes:
        held.add(note)
    mentioning = (Mentioning(row, f"fil_{row}", "", " met ".join(names), names) for row, names in enumerate(passages))
    return Entities(occurrences_in(mentioning, held), survivors(merges))


def ids(*names):
    return [id_of(key_of(name)) for name in names]


def merge(target, *sources, **fields):
    return Merge(partition="p", target=ids(target)[0], sources=ids(*sources), **fields)


def names(entities):
    return [entity.name for entity in entities]


def summary(members, files):
    return CommunityNote(name="Payments", summary="They bill.", members=ids(*members), files=files)


def test_case_accents_punctuation_and_the_article_make_no_new_entity():
    (entity,) = graph(["Café Noir"], ["the CAFE-noir"], ["Café Noir"]).ranked
    assert (entity.name, entity.files) == ("Café Noir", 3)


def test_a_noted_name_counts_only_where_the_passage_has_it_as_whole_words():
    noted = [NotedEntity(name=name, type="person") for name in ("Ann", "Annabel Lee", "Alex Example", "東京")]
    stated = [NotedRelationship(source="Annabel Lee", target="Alex Example", type="knows")]
    entities = graph(
        ["Annabel Lee", "在東京都"], notes=[FileNote(file_id="fil_0", entities=noted, relationships=stated)]
    )
    assert {e.name for e in entities.ranked if e.type == "person"} == {"Annabel Lee", "東京"}
    assert {r.type for r in entities.relationships(entities.find("annabel lee"))} == {"mentioned_with"}


def test_merges_chain_and_merging_back_makes_no_cycle():
    merges = [merge("B", "A"), merge("C", "B"), merge("A", "C")]
    (entity,) = graph(["A"], ["B"], ["C"], merges=merges).ranked
    assert (entity.name, entity.aliases, entity.files) == ("C", ["A", "B"], 3)


def test_a_merge_outlives_its_target_under_a_name_that_is_still_there():
    (entity,) = graph(["A"], ["B"], merges=[merge("Gone", "A", "B")]).ranked
    assert (entity.name, entity.aliases) == ("A", ["B"])


def test_names_that_are_mentioned_together_form_a_community():
    found = detect(graph(BILLING, BILLING, FLEET, FLEET, ["Lisbon", "Depot"], ["Alone"]))
    assert [set(names(community.members)) for community in found] == [set(BILLING), set(FLEET)]


def test_entities_outside_the_core_join_their_neighbours(monkeypatch):
    monkeypatch.setattr("citewell.graph.communities._CORE_ENTITIES", 2)
    found = detect(graph(BILLING, BILLING[:2], FLEET))
    assert [set(names(community.members)) for community in found] == [set(BILLING), set(FLEET)]


def test_links_grow_with_the_mentions_and_not_with_their_pairs():
    entities = graph([f"Name{number}" for number in range(1000)])
    assert 1000 < sum(len(better) for better, _ in _links(entities, entities.shown_as)) <= 3 * 1000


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
    entities = graph(*alike, *combinations(apart, 2)).ranked
    assert {frozenset(names(group.entities)) for group in likely_duplicates(entities)} == set(map(frozenset, alike))


def test_the_graph_is_the_same_however_files_are_spread_and_in_segments_without_stored_names(index, monkeypatch):
    files = index.prepared(
        {
            "/c.md": "# Ledger\n\nLedger was written by Priya Raman in Lisbon.",
            "/a.md": "We told PRIYA RAMAN about the Ledger.\n\n# Later\n\nSo did Tom Baker, from the Depot.",
            "/b.md": "We ask Priya Raman, or ask TOM BAKER.",
        }
    )

    def shown(*refs):
        view = index.view(*refs)
        entities = Entities(occurrences_seen(view, Notes()), {})
        return [
            (e.name, e.type, e.files, [view.evidence(row).path for row in e.rows.tolist()]) for e in entities.ranked
        ]

    whole = shown(index.write(files))
    assert whole[:3] == [
        ("Priya Raman", "name", 3, ["/a.md", "/b.md", "/c.md"]),
        ("Ledger", "title", 2, ["/a.md", "/c.md"]),
        ("Tom Baker", "name", 2, ["/a.md", "/b.md"]),
    ]
    assert shown(*(index.write([file]) for file in files)) == whole
    monkeypatch.setattr("citewell.search.segment._NAMES_MEMBERS", ("x", "y", "z"))
    older = index.write(files[::-1])
    monkeypatch.undo()
    assert shown(older) == whole


def test_an_id_that_only_begins_like_an_entitys_finds_nothing():
    entities, (real,) = graph(["Ledger"]), ids("Ledger")
    assert entities.find(real).name == "Ledger"
    assert [entities.find(other) for other in (real[:-1], real + "0", "ent_-1", "ent_" + "f" * 26, "")] == [None] * 5
