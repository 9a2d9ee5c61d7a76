"""Floors under the held-out figures in docs/tables.md."""

import pytest

from tests.quality import table_scores
from tests.shared_data import shared

pytestmark = pytest.mark.slow


def scores(index, labelled):
    rows = table_scores.rows_of(labelled, index.view_of(labelled.files))
    return table_scores.scores(table_scores.judged(labelled, rows))


def test_agreements_are_read_with_an_f1_of_sixty(index):
    shared("agreements")
    assert scores(index, table_scores.agreements("held out"))[2] >= 60


@pytest.mark.parametrize("name", ["incidents", "invoices", "offers"])
def test_most_cells_of_every_type_are_found_and_few_are_wrong(index, name):
    precision, recall, _ = scores(index, table_scores.invented(name, "held out"))
    assert precision >= 80
    assert recall >= 60
