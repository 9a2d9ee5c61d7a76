"""Floors under the held-out figures in docs/quality.md."""

import pytest

from tests.quality import table_scores
from tests.shared_data import shared

pytestmark = pytest.mark.soak


def scores(index, labelled):
    rows = table_scores.rows_of(labelled, index.view_of(labelled.files))
    return table_scores.scores(table_scores.judged(labelled, rows))


def test_agreements_are_read_with_an_f1_of_78_and_nine_in_ten_read_cells_are_right(index):
    shared("agreements")
    labelled = table_scores.agreements("held out")
    rows = table_scores.rows_of(labelled, index.view_of(labelled.files))
    assert table_scores.scores(table_scores.judged(labelled, rows))[2] >= 78
    counts = table_scores.by_status(labelled, rows)
    assert counts["read", True] >= 9 * counts["read", False]


@pytest.mark.parametrize("name", ["incidents", "invoices", "offers"])
def test_most_cells_of_every_type_are_found_and_few_are_wrong(index, name):
    precision, recall, _ = scores(index, table_scores.invented(name, "held out"))
    assert precision >= 80
    assert recall >= 60
