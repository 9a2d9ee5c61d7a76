"""Plain facts in long files that name their subject once, and have many near misses of their own."""

import pytest

from citewell.errors import Unavailable
from citewell.models.catalog import Models
from citewell.research.plans.planner import make_plan
from citewell.research.plans.steps import first_steps
from citewell.search.synonyms import in_words_of
from citewell.text.respective import figure_for
from citewell.text.sentences import sentence_spans
from citewell.text.words import terms
from tests.formats.pdf_samples import long_report
from tests.quality import labelled, office
from tests.research.asking import ask

FILLER = [
    f"## Note {number}\n\nWe review our {subject} each quarter, and the board receives a written account of the result."
    for number, subject in enumerate(["pensions", "leases", "patents", "taxes", "reserves", "loans"] * 2, 1)
]


def report(name, year, staff, chief):
    sections = [
        f"# {name} annual report {year}\n\n{name} makes industrial pumps.",
        f"## Northern segment\n\nThe Northern segment had 310 employees. "
        f"Olga Stern is Chief Executive Officer, {name} Valves.",
        *FILLER,
        f"## People\n\nAt the end of the year we had {staff} employees.",
        f"## Leadership\n\n{chief} is our Chief Executive Officer. Paul Imhof is Deputy Chief Executive Officer. "
        "He was formerly at Dunmore.",
        "## Audit\n\nHalvorsen LLP has served as the Company's auditor since 2011.",
    ]
    return "\n\n".join(sections)


@pytest.fixture(scope="module")
def reports(shared_index):
    made = [("Norvik", 2023, "2,140", "Ida Brandt"), ("Norvik", 2024, "2,365", "Ida Brandt")]
    made += [("Castellan", 2024, "5,120", "Rafael Ortiz")]
    return shared_index.view_of({f"/{number}.md": report(*facts) for number, facts in enumerate(made)})


@pytest.mark.parametrize(
    ("question", "fact"),
    [
        ("How many employees did Norvik have in 2023?", "2,140"),
        ("What was Castellan's headcount?", "5,120"),
        ("how many staff did norvik have in 2024", "2,365"),
        ("Who runs Castellan?", "Rafael Ortiz"),
        ("Who is the CEO of Norvik?", "Ida Brandt"),
        ("Who audits Castellan?", "Halvorsen"),
    ],
)
def test_the_whole_is_answered_and_not_a_part_in_whatever_words_it_is_asked(reports, question, fact):
    reply = ask(reports, question)
    assert fact in (reply.short or ""), reply.answer


def test_a_line_of_a_table_that_shares_one_word_with_the_question_is_not_its_answer(shared_index):
    options = [["", "Year ended 2024", "Year ended 2023"], ["Employee stock options", "189", "545"]]
    options += [["Convertible notes", "77", "91"], ["Warrants", "12", "15"]]
    lines = ["At the end of 2024, we had 2,365 employees."]
    view = shared_index.view_of({"/norvik.pdf": long_report("Norvik", lines=lines, tables=[options])})
    assert ask(view, "How many employees did Norvik have at the end of 2024?").short == "2,365"
    assert ask(view, "How many employee stock options did Norvik have in 2024?").answer.startswith("189")


def test_a_row_of_totals_is_of_what_its_columns_count(shared_index):
    staff = [["", "Employees 2024", "Employees 2023"], ["Europe", "1,200", "1,100"], ["Asia", "1,165", "1,040"]]
    staff.append(["Total Company", "2,365", "2,140"])
    view = shared_index.view_of({"/a.pdf": long_report("Norvik", tables=[staff])})
    assert ask(view, "How many staff did Norvik have at the end of 2024?").answer.startswith("2,365")


@pytest.mark.parametrize(
    ("sentences", "question", "fact"),
    [
        (
            "Freight expense increased by $40 million in 2024. We spent $310 million on freight in 2024.",
            "What was Norvik's freight expense in 2024?",
            "$310 million",
        ),
        ("---", "How much is it?", None),
    ],
)
def test_a_change_is_not_the_amount_and_a_passage_may_have_nothing_to_read(shared_index, sentences, question, fact):
    files = (
        {"/norvik.md": f"{report('Norvik', 2024, '2,365', 'Ida Brandt')}\n\n{sentences}"}
        if fact
        else {"/a.txt": sentences}
    )
    assert ask(shared_index.view_of(files), question).short == fact


def test_a_subsidiarys_row_does_not_answer_for_the_company(shared_index):
    rows = "| Name | State of incorporation |\n|---|---|\n| Norvik Valves, Inc. | Ohio |\n| Tarn Pumps, Inc. | Utah |"
    text = f"{report('Norvik', 2024, '2,365', 'Ida Brandt')}\n\n## Subsidiaries\n\n{rows}"
    assert ask(shared_index.view_of({"/norvik.md": text}), "In which state is Norvik incorporated?").short is None


def test_a_word_in_a_name_asks_for_no_extreme_and_a_department_has_no_chief_executive():
    assert getattr(make_plan("What share of Best Buy's sales was online?").ask, "operation", None) is None
    has = terms("chief executive officer")
    assert in_words_of("Who runs payroll?", has) == "Who runs payroll?"
    assert in_words_of("Who runs Norvik?", has) == "Who is the chief executive officer of Norvik?"


def test_a_file_that_goes_by_the_name_comes_before_one_that_opens_with_it(shared_index):
    hire = "# Castellan news\n\nMia Holt, former Chief Executive Officer of Norvik, is our new CEO.\n\n"
    files = {"/norvik.md": report("Norvik", 2024, "2,365", "Ida Brandt"), "/news.md": hire + "\n\n".join(FILLER)}
    assert ask(shared_index.view_of(files), "Who is the CEO of Norvik?").short == "Ida Brandt"


def test_without_the_classifier_a_doubtful_answer_says_that_it_was_not_confirmed(reports, monkeypatch):
    def missing(_):
        raise Unavailable("It is not there.")

    monkeypatch.setattr(Models, "classifier", property(missing))
    warnings = ask(reports, "How many engineers did Norvik have in 2023?").findings.warnings
    reports.warnings.clear()
    assert warnings == ["The model that confirms a doubtful answer could not be loaded. It is not there."]


@pytest.mark.parametrize(
    "question",
    ["Who is the chief executive of Dunmore?", "Who runs Bellamy?", "Who is the CEO of IBM?", "Who audits 3M?"],
)
def test_a_company_that_no_file_is_about_does_not_get_anothers_officer(reports, question):
    assert ask(reports, question).cited == []


@pytest.mark.parametrize(
    ("question", "step", "rest"),
    [
        ("Where was the founder of Acme born?", "Who is the founder of Acme?", "Where was Ann born?"),
        ("When did Bo Lind's father die?", "Who is Bo Lind's father?", "When did Ann die?"),
        ("Who runs the plant where Bo works?", "What is the plant where Bo works?", "Who runs Ann?"),
    ],
)
def test_a_chained_question_is_split_from_the_inside(question, step, rest):
    first = first_steps(question)[0]
    assert (first.question, first.with_answer("Ann")) == (step, rest)


def test_the_answer_to_one_step_is_the_subject_of_the_next(shared_index):
    reply = ask(shared_index.view_of(office.FILES), "When did the leader of Project Kestrel join?", "ultra")
    assert any("When did Ingrid Solberg join" in step.query for step in reply.findings.steps)
    assert any("joined in 2019" in quote.text for quote in reply.cited)


@pytest.mark.slow
def test_yes_or_no_leads_where_a_quote_settles_it_and_is_seldom_wrong(shared_index):
    view = shared_index.view_of(labelled.files_of("dairy"))
    replies = [(ask(view, question), said) for question, said in labelled.yes_or_no("dairy")]
    settled = [(reply, said) for reply, said in replies if reply.draft.yes_no is not None]
    assert all(reply.answer.startswith("Yes [[" if reply.draft.yes_no else "No [[") for reply, _ in settled)
    assert sum(reply.draft.yes_no == said for reply, said in settled) >= 16
    assert sum(reply.draft.yes_no != said for reply, said in settled) <= 2


def test_a_comparison_that_cannot_be_worked_out_is_not_called_absent(index):
    plans = {
        f"/{name}.md": f"# {name} plan\n\nThe {name} plan costs {n} euros." for name, n in (("Oak", 9), ("Elm", 30))
    }
    reply = ask(index.view_of(plans), "Which is the most expensive plan?")
    assert (reply.draft.outcome, reply.short) in (("unable", None), ("answered", "Elm"), ("answered", "Elm plan"))


def long(text):
    """As many passages as a real report has."""
    subjects = ["pensions", "leases", "patents", "taxes", "reserves", "loans", "stock", "freight"] * 5
    notes = (f"## Note {at}\n\nWe review our {one} in week {at}, and file it." for at, one in enumerate(subjects, 13))
    return "\n\n".join([text, *notes])


@pytest.fixture(scope="module")
def long_files(shared_index):
    cover = "Oregon | 93-1234567\n(State of incorporation) | (Tax number)\n\nNorvik makes industrial pumps."
    others = "\n".join(f"| Norvik {name}, Inc. | Ohio |" for name in ("Valves", "Seals", "Hoses", "Finance", "Parts"))
    latest = [
        report("Norvik", 2024, "2,365", "Mia Holt").replace("Norvik makes industrial pumps.", cover),
        f"## Subsidiaries\n\n| Name | State of incorporation |\n|---|---|\n{others}",
        "## Costs\n\nShipping costs were $27 million and $38 million in 2023 and 2024, respectively.",
        "## Opinion\n\nThe accounts give a fair view.\n\n/s/ Tarn & Reed LLP\n\nWe have advised the board since 2009.",
    ]
    rules = (
        "# Club rules\n\n## Committee\n\nThe Finance Committee consists of 7 members.\n\n## Office\n\n"
        "The Finance Committee meets in May.\n\n## Accounts\n\nThe Finance Committee signs the accounts.\n\n"
        "## Backups\n\nThe backup files made during installation are deleted."
    )
    faq = "# Questions\n\nDate: 2020-05-01\n\n## Disk\n\nDownloaded files are kept in /var/cache/club on your disk."
    files = {"/2023.md": report("Norvik", 2023, "2,140", "Ida Brandt"), "/2024.md": "\n\n".join(latest)}
    files |= {"/rules-2024.md": rules, "/faq.md": faq}
    return shared_index.view_of({path: long(text) for path, text in files.items()})


@pytest.mark.parametrize(
    ("question", "fact", "quoted"),
    [
        ("Who is the CEO of Norvik?", "Mia Holt", ""),
        ("How many employees does Norvik have?", "2,365", ""),
        ("Who was the CEO of Norvik in 2023?", "Ida Brandt", ""),
        ("In which state is Norvik incorporated?", "Oregon", "(State of incorporation)"),
        ("What were Norvik's shipping costs in 2024?", "$38 million", ""),
        ("Who has advised Norvik's board since 2009?", "Tarn & Reed LLP", ""),
        ("How many members does the Finance Committee have?", "7", ""),
        ("Where are downloaded files kept?", "/var/cache/club", ""),
    ],
)
def test_the_fact_is_taken_from_the_right_year_box_and_signer(long_files, question, fact, quoted):
    reply = ask(long_files, question)
    assert (reply.short or "").startswith(fact), reply.answer
    assert quoted in reply.cited[0].text
    assert not any(quote.is_out_of_force for quote in reply.cited)


@pytest.mark.parametrize(
    ("sentence", "years", "figure"),
    [
        ("It was $5 million , $7 million and $9 million in 2018 , 2017 and 2016 .", ["2017"], "$7 million"),
        ("As of June 30, 2022, and June 30, 2021, we had 5,100 and 7,200 staff.", ["2021"], "7,200"),
        ("Sales grew 5% and 7% in fiscal 2022 and fiscal 2023.", [], "7%"),
        ("Sales grew 5% and 7% in 2022 and 2023.", ["2019"], "5"),
        ("We had 5 plants and 7 shops in 2021, 2022 and 2023.", ["2023"], "5"),
    ],
)
def test_a_figure_in_a_list_goes_with_the_year_in_its_place(sentence, years, figure):
    at = sentence.index("5")
    assert sentence[slice(*figure_for(sentence, (at, at + 1), years))] == figure


def test_a_wrapped_line_that_is_indented_goes_on_with_its_sentence():
    text = "1. After the vote the Secretary will\n     publish the result.\n2. It stands."
    assert [text[start:end].split()[-1] for start, end in sentence_spans(text)] == ["result.", "stands."]


def test_a_count_is_not_an_amount_of_money_from_a_table_with_the_same_word(shared_index):
    sales = [["", "2024", "2023"], ["Norway", "$1,200", "$1,100"], ["Other countries", "$2,052", "$1,926"]]
    report = long_report("Norvik", lines=["We operate in 41 countries."], tables=[sales])
    assert (
        ask(shared_index.view_of({"/norvik.pdf": report}), "In how many countries does Norvik operate?").short == "41"
    )


def test_a_signers_title_is_not_who_holds_it_and_half_a_phrase_is_no_synonym(shared_index):
    signed = "# Agreement\n\nTarn Pumps, Inc.\n\nBy: /s/ Ida Brandt\nName: Ida Brandt\nTitle: President and CEO"
    assert ask(shared_index.view_of({"/a.md": signed}), "Who is the president of Tarn Pumps?").short == "Ida Brandt"
    assert in_words_of("When was it founded?", terms("the votes set forth above")) == "When was it founded?"
