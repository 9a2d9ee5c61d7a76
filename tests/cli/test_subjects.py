from contextlib import closing
from datetime import date

import pypdfium2
import pytest

from citewell.cli.subjects import off_subject
from citewell.formats.isolation import Parser
from citewell.settings import Settings
from citewell.text.specifics import specifics_in
from tests.formats.pdf_samples import long_report
from tests.formats.samples import saved


@pytest.fixture(scope="module")
def can_wait(tmp_path_factory):
    folder, blank = tmp_path_factory.mktemp("reports"), pypdfium2.PdfDocument.new()
    for _ in range(40):
        blank.new_page(600, 800)
    contents = {
        "a.pdf": long_report("Norvik"),
        "b.pdf": long_report("Castellan"),
        "BLUEHARBOUR_2024.pdf": long_report("Our"),
        "short.pdf": long_report("Dunmore", pages=12),
        "scan.pdf": saved(blank),
        "broken.pdf": b"%PDF-1.7 and no more",
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    files = {name: folder / name for name in contents}
    with closing(Parser(Settings())) as parser:
        yield lambda question: off_subject(specifics_in(question, date(2026, 1, 1)), files, parser.skim)


@pytest.mark.parametrize(
    ("question", "paths"),
    [
        ("Who was the CEO of Norvik in 2024?", "b.pdf BLUEHARBOUR_2024.pdf"),
        ("When did Norvik buy Castellan?", "BLUEHARBOUR_2024.pdf"),
        ("Who audits Blue Harbour?", "a.pdf b.pdf"),
        ("Who audits Bellamy?", ""),
        ("How often are pensions reviewed?", ""),
    ],
)
def test_only_a_long_pdf_that_is_plainly_about_something_else_can_wait(can_wait, question, paths):
    assert can_wait(question) == set(paths.split())
