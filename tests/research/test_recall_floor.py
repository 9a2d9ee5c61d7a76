"""Floors under the published figures of "find every…", on samples."""

import re
from statistics import mean

import pytest

from citewell.research.modes.recall.explore import explore
from citewell.work.budget import Budget
from tests.quality import lists, public_sets
from tests.research.asking import every

pytestmark = pytest.mark.slow


def scores(question, view):
    """Of the listed files, and of the uncertain ones."""
    findings = explore(every(question), view, view.models, Budget())
    return [{quote.path: quote.score for quote in quotes} for quotes in (findings.evidence, findings.uncertain)]


def f1(listed, wanted):
    return 2 * len(wanted.intersection(listed)) / (len(listed) + len(wanted))


def test_a_rare_topic_s_list_does_not_grow_with_the_collection(index):
    articles = public_sets.corpus("hotpotqa")
    wanted = set([path for path, text in articles.items() if "ice hockey" in text[:200]][:6])
    others = [path for path, text in articles.items() if not re.search("hockey|NHL", text, re.IGNORECASE)][:400]
    view = index.view_of({path: articles[path] for path in [*sorted(wanted), *others]})
    question = "Find every article about ice hockey."
    among_few, _ = scores(question, view.only([*wanted, *others[:20]]))
    among_many, uncertain = scores(question, view)
    assert f1(among_many, wanted) >= 0.85
    assert len(uncertain) <= len(wanted)
    assert among_few == pytest.approx({path: among_many.get(path) for path in wanted}, abs=1e-3)


def test_short_reports_keep_their_published_figure(index):
    trial = lists.written("sites")
    view = index.view_of(trial.files)
    figures = [f1(scores(question.text, view)[0], question.paths) for question in trial.held_out]
    assert mean(figures) >= 0.85
