"""`auto`, and how a run ends."""

import logging
import re

import pytest

from citewell.research.modes.standard.mode import Standard
from tests.reports import REPORTS, WHY
from tests.servers import ok

EVERY = "Find every file that mentions checkout."


@pytest.fixture(scope="module")
def reports(api):
    return api.collection(REPORTS)


@pytest.mark.parametrize(
    ("question", "mode", "credits"),
    [(WHY, "standard", 1), (EVERY, "recall", 4), ("Who manages the team that fixed the checkout outage?", "ultra", 4)],
)
def test_after_planning_a_run_has_the_mode_that_suits_and_its_credits(reports, question, mode, credits):
    started = ok(reports.start(question, mode="auto"), 202)
    run = reports.wait(started["id"])
    assert (started["mode"], run["request"]["mode"]) == ("auto", "auto")
    assert (run["mode"], run["usage"]["credits"]) == (mode, credits)


def test_it_gets_that_modes_budget(serve):
    api = serve()
    run = api.services.run_store.find(api.collection(REPORTS).research(EVERY, mode="auto")["id"])
    assert run.seconds == api.services.settings.budget_deep_seconds
    assert run.deadline >= run.created_at + run.seconds


def test_it_picks_no_mode_that_the_key_may_not_use_and_says_what_is_missing(reports):
    run = reports.with_new_key().research(EVERY, mode="auto")
    assert (run["mode"], run["report"]["coverage"]) == ("standard", None)
    assert "allow_recall" in run["report"]["warnings"][0]


@pytest.mark.parametrize(
    ("question", "outcome"),
    [(WHY, "answered"), ("Who won the 1998 World Cup?", "not_found"), ("Which files are over 3 pages?", "unable")],
)
def test_the_report_says_how_it_ended(reports, question, outcome):
    run = reports.research(question, mode="auto")
    assert run["report"]["outcome"] == outcome
    assert run["answer"].startswith("Not found") == (outcome == "not_found")


def test_a_bug_is_an_internal_error_that_the_log_has_under_its_id(serve, monkeypatch, caplog):
    reports = serve().collection(REPORTS)
    monkeypatch.setattr(Standard, "explore", lambda *_: {}["row"])
    with caplog.at_level(logging.ERROR):
        error = reports.wait(ok(reports.start(WHY), 202)["id"])["error"]
    assert (error["code"], error["retryable"]) == ("internal_error", False)
    assert re.search(r"err_\w+", error["message"])[0] in caplog.text
