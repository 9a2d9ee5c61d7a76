from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citewell.research.modes.recall.words import Phrases
from citewell.research.plans.selection import selection_in
from citewell.search.filters import validate_filter
from citewell.text.evidence import Evidence

TODAY = date(2026, 3, 11)


def asked(question):
    """Each mention as `[a|b]` and each topic as its words, with `-` before one that is negated."""
    request = selection_in(question, TODAY)
    assert not request.declined
    mentions = [f"{'-' * negated}[{'|'.join(phrases)}]" for phrases, negated in request.mentions]
    topics = [f"{'-' * topic.negated}{topic.text}" for topic in request.topics]
    return (" or " if request.is_either else "; ").join([*mentions, *topics])


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Find every incident.", ""),
        ("How many incident reports do we have in total?", ""),
        ("How many incidents happened in 2025?", ""),
        ("List all", ""),
        ("Show me all Q3 2025 postmortems", ""),
        ("Find every complaint", ""),
        ("Find every incident in which a pump failed.", "a pump failed"),
        ("How many outages were caused by a full disk?", "a full disk"),
        ("Please list all of our news stories about wheat prices", "wheat prices"),
        ("Find all sports articles", "sports"),
        ("Find every DNS outage since May 2025", "DNS outage"),
        ("Find every complaint about rude staff", "rude staff"),
        ("Find all contracts with a penalty clause", "a penalty clause"),
        ("email delivery failures", "email delivery failures"),
        ("Every article about the 1998 World Cup", "the 1998 World Cup"),
        ("Every note on the budget for 2025", "the budget for 2025"),
        ("Every incident where a crane tipped over a wall", "a crane tipped over a wall"),
        ("Every incident where a worker did not wear a harness", "a worker did not wear a harness"),
        ("Incidents caused by a full disk or an expired certificate", "a full disk; an expired certificate"),
        ("Incidents caused by a bad or late deploy", "a bad or late deploy"),
        ("Every case in which a worker was burned or got a shock", "a worker was burned or got a shock"),
        ("Which incidents were not caused by DNS?", "-DNS"),
        ("Which incidents weren't caused by DNS?", "-DNS"),
        ("Articles about sport but not about tennis", "sport; -tennis"),
        ("Which documents mention Kestrel?", "[Kestrel]"),
        ("mentions PagerDuty", "[PagerDuty]"),
        ("Find all mentions of node pool", "[node pool]"),
        ("Find every incident in October 2025 that mentions PagerDuty.", "[PagerDuty]"),
        ("Find every report that mentions PagerDuty in October 2025.", "[PagerDuty]"),
        ("Find every contract mentioning the State of Delaware anywhere", "[State of Delaware]"),
        ("In which reports is Grafana mentioned?", "[Grafana]"),
        ("Files where Grafana is not mentioned", "-[Grafana]"),
        ("Files that contain the word quota", "[quota]"),
        ('Files with "more than 3 or 4 in 2025"', '["more than 3 or 4 in 2025"]'),
        ("Files that mention October 2025", "[October 2025]"),
        ("Reports that mention Helm, Azure or GKE", "[Helm|Azure|GKE]"),
        ("Reports that mention Helm or mention Azure", "[Helm|Azure]"),
        ("Reports that mention both Helm and Azure", "[Helm]; [Azure]"),
        ("Reports that mention Helm but not Azure", "[Helm]; -[Azure]"),
        ("Reports that mention Helm but do not mention Azure", "[Helm]; -[Azure]"),
        ("How many reports don't mention Helm?", "-[Helm]"),
        ("Reports that mention neither Helm nor Azure", "-[Helm|Azure]"),
        ("Reports with no mention of Helm", "-[Helm]"),
        ("Incidents caused by DNS that mention Helm", "[Helm]; DNS"),
        ("Incidents that mention Helm and were caused by DNS", "[Helm]; DNS"),
        ("Incidents that are about DNS or mention Helm", "[Helm] or DNS"),
        ("Reports that mention a full disk", "a full disk"),
        ("Incidents in which a tank containing acid burst", "a tank containing acid burst"),
    ],
)
def test_a_question_is_split_into_its_conditions(question, expected):
    assert asked(question) == expected


@pytest.mark.parametrize(
    ("question", "kind", "conditions"),
    [
        ("Find every outage", "outage", ""),
        ("How many incident reports do we have in total?", "incident", ""),
        ("List all e-mails sent in 2025", "e-mail", ""),
        ("Find all files", "", ""),
        ("Find every report", "report", ""),
        ("Which reports mention Helm?", "", "[Helm]"),
        ("Which policies mention Helm?", "policy", "[Helm]"),
        ("Find every DNS outage", "outage", "DNS outage"),
        ("Find every case in which a worker fell", "", "a worker fell"),
        ("Find every incident about email", "incident", "email"),
        ("Which recipes involve nuts?", "recipe", "nuts"),
        ("Which launches were postponed because of fog?", "launch", "fog"),
        ("Which flights were cancelled because the crew was ill?", "flight", "the crew was ill"),
        ("Find every fall from a ladder", "", "fall from a ladder"),
    ],
)
def test_the_noun_for_the_files_is_their_kind(question, kind, conditions):
    assert (selection_in(question, TODAY).kind, asked(question)) == (kind, conditions)


@pytest.mark.parametrize(
    ("words", "days"),
    [
        ("from October to December 2025", "from 2025-10-01 to 2025-12-31"),
        ("this week", "from 2026-03-09 to 2026-03-15"),
        ("of 2024", "from 2024-01-01 to 2024-12-31"),
        ("after March 2025 and before June 2025", "from 2025-04-01 to 2025-05-31"),
        ("in 2020 or 2024", "from 2020-01-01 to 2020-12-31 or from 2024-01-01 to 2024-12-31"),
        ("not in 2025", "not from 2025-01-01 to 2025-12-31"),
    ],
)
def test_a_period_becomes_a_condition_on_the_date(words, days):
    request = selection_in(f"Find every incident {words}.", TODAY)
    assert (request.query, request.topics) == ("Find every incident.", ())
    assert request.terms == [f"A file counts only if its own date is {days}."]


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("How many agreements have a term over two years?", "over two years"),
        ("Incidents that lasted longer than an hour", "longer than an hour"),
        ("Invoices above $5,000 in 2025", "above $5,000"),
        ("Outages of 30 minutes or more", "30 minutes or more"),
        ("Falls of between 10 and 20 feet", "between 10 and 20 feet"),
        ("Contracts that expire before 2027", "expire before 2027"),
    ],
)
def test_a_comparison_points_to_a_table_run(question, words):
    declined = selection_in(question, TODAY).declined
    assert f"“{words}”" in declined
    assert "citewell table" in declined


def test_a_date_that_could_be_either_way_round_is_not_guessed():
    assert "YYYY-MM-DD" in selection_in("Every incident since 03/04/2025", TODAY).declined


def test_too_many_topics_are_refused_at_once():
    assert "at most 10" in selection_in(f"Incidents about {'pumps or ' * 500}valves", TODAY).declined


WORDS = """every incident that mentions not or and but in 2025 May since " ' , ? the word a about over two _ Helm"""


@given(st.lists(st.sampled_from(WORDS.split()), max_size=10).map(" ".join))
def test_any_wording_gives_conditions_that_can_be_used(question):
    request = selection_in(question, TODAY)
    validate_filter(request.filter or {"field": "date", "op": "exists"})
    assert all(request.terms)
    assert not any(Phrases(mention.phrases).are_in("Zzz.") for mention in request.mentions)


@pytest.mark.parametrize(
    ("phrase", "has", "lacks"),
    [
        ("PagerDuty", ["PAGERDUTY's page", "see team.pagerduty.com", "Pager Duty"], ["a pager"]),
        ("OOM", ["it was OOMKilled", "oom_score"], ["the room"]),
        ('"Java"', ["in java."], ["JavaScript"]),
        ("PO-10431", ["po10431", "PO 10431."], ["PO-104310", "PO-1043"]),
        ("3.11", ["Python 3.11,"], ["311", "3.1", "13.11"]),
        ("C++", ["in C++ code"], ["in C code"]),
        ("certificates", ["a certificate", "Certificates"], ["certification"]),
        ("restart", ["restarted", "restarts"], ["start"]),
        ("policy", ["policies"], ["police"]),
        ("news", ["the news"], ["a new one"]),
        ("Windows", ["windows 11"], ["a window"]),
        ("node pool", ["the node\npools", "nodepool"], ["a node in the pool"]),
        ("Besancon", ["à Besançon"], ["Besan"]),
        ("東京", ["東京都に行く"], ["京都の東"]),
    ],
)
def test_words_are_found_however_they_are_typed(phrase, has, lacks):
    assert [text for text in has + lacks if Phrases([phrase]).are_in(text)] == has


def test_the_quote_of_a_very_long_sentence_is_the_part_with_the_words():
    text = f"{'ré word ' * 100}PagerDuty {'word ' * 100}"
    quote = Phrases(["pagerduty"]).quote([Evidence(text=text, score=1)])
    assert "PagerDuty" in quote.text == text[quote.start : quote.end]
    assert len(quote.text) <= 280
