import pytest
from hypothesis import given
from hypothesis import strategies as st

from citewell.text.evidence import Evidence
from citewell.text.excerpts import excerpts
from citewell.text.mentions import mentions_in
from tests.search.indexing import with_rows

PIECES = [
    "Word",
    "word ",
    ". ",
    "。",
    "\r\n",
    "\n\n",
    "# ",
    "- ",
    " | ",
    "---\n",
    "🔥",
    "e\u0301",
    " ",
    "[a](b.md)",
    "`",
]
TEXTS = st.lists(st.sampled_from([*PIECES, "A long sentence goes on. " * 9]), min_size=1, max_size=40).map("".join)


@given(before=st.sampled_from(["", "🔥e\u0301\r\n"]), text=TEXTS, size=st.sampled_from([20, 450]))
def test_excerpts_keep_exact_offsets_and_never_overlap(before, text, size):
    parts = excerpts(Evidence(text=text, start=len(before), score=1), size)
    assert parts
    reached = 0
    for part in parts:
        assert part.text
        assert part.start >= reached
        assert (before + text)[part.start : part.end] == part.text
        reached = part.end


def test_an_excerpt_is_a_row_or_whole_sentences_without_headings():
    first = "Dr. Ada King, of the U.S. office, e.g. its second floor, signed the order on a Monday."
    second = "It was delivered on the following Friday, which was two days later than agreed."
    text = f"## Orders\n\n{first} {second}\n\nItem: bolt | Count: 4\nItem: nut | Count: 9"
    parts = [part.text for part in excerpts(with_rows(Evidence(text=text, score=1)), 100)]
    assert parts == [first, second, "Item: bolt | Count: 4", "Item: nut | Count: 9"]


@given(TEXTS)
def test_every_mention_is_in_its_text(text):
    assert all(name in text for name in mentions_in(text))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Yesterday we met Ludwig van Beethoven and John F. Kennedy.", ["Ludwig van Beethoven", "John F. Kennedy"]),
        ("The Bank of England's rate rose on Monday. I'm told it may fall.", ["Bank of England"]),
        ("It logged ERR_POOL-42 on db3 after `make-it` ran.", ["ERR_POOL-42", "db3", "make-it"]),
        ("See [the notes](../ops/failover.md#top) and https://example.com/A_b.", ["failover"]),
        ("Ledger is our billing service. Restarting helps.", ["Ledger"]),
    ],
)
def test_names_identifiers_and_links_are_mentions(text, names):
    assert mentions_in(text) == names
