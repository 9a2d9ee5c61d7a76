"""Fits the weights that `citewell/research/modes/weights.py` describes, and writes them to `fitted.json` beside it.

    python -m benchmarks.fit_weights reading    ANSWERED, SHORT and QUOTED, in about ten minutes
    python -m benchmarks.fit_weights chains     the others but CHOICE, in about half an hour, most of it to embed

`reading` uses the parts of each set that `tests/quality/labelled.py` allows. `chains` uses the first 150 questions of
HotpotQA and 2Wiki, so the other 350 of each can measure the result.
"""

import json
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np

from citewell.evaluation.scores import is_same_answer, says
from citewell.models.catalog import Models
from citewell.research.modes import weights
from citewell.research.modes.standard import answerable
from citewell.research.modes.standard.study import READ_AT_MOST, READ_FIRST, Study
from citewell.research.modes.ultra import explore as ultra
from citewell.research.plans.planner import make_plan
from citewell.search.chains import Chains
from citewell.search.focus import Focus
from citewell.search.ranking import RERANKED, Ranking
from citewell.settings import Settings
from citewell.work.budget import Budget
from tests.quality import labelled, office, public_sets
from tests.research.asking import ask
from tests.search.indexing import Index

FITTED_QUESTIONS, FITTED_CHAINS = 150, 40
WIKIPEDIA = ("hotpotqa", "2wiki")
# The few questions about incidents and office files are more like users' than Wikipedia's are.
OWN_WEIGHT = 4
# The reader was trained on questions like those of near-misses, and users' are more like the office's.
READING_WEIGHTS = {"near-misses": 0.5, "office": 3, "filings": 2, "agreements": 2}
# As if a third of all questions had no answer.
NEAR_MISS_WEIGHT = 1.35
# Long files give few examples of each signal, so the fit starts from the way that each ought to count.
CHOICE_PRIOR = {
    **dict.fromkeys(["margin", "field"], 2),
    **dict.fromkeys(["open_margin", "score", "relevance", "fits", "counts_it", "covers", "phrase"], 1),
    **dict.fromkeys(["a_name", "opening", "of_the_whole", "one_of_many_fields", "money"], 0.5),
    **dict.fromkeys(["acronym", "lesser", "percentage", "wordy"], -0.5),
    **dict.fromkeys(
        ["repeats", "no_name", "a_part", "narrowed_after", "narrowed_before", "half_a_name", "formerly"], -1
    ),
    **dict.fromkeys(["longer_name", "others_file", "a_change", "outdated", "lacks_a_name", "contents"], -2),
    "preposition": 1.5,
    "on_the_cover": 3,
    "anothers_row": -4,
}
PRIOR_WEIGHT = 4
# On the questions that CHOICE was fitted to, a doubtful answer is right more often than elsewhere. So these are held.
DOUBTS, DOUBTS_HELD = {"anothers_row": -3, "anothers": -1.5, "refuted": -1, "doubts": -0.7}, 10


def fit(examples):
    """Logistic regression on (signals, label, weight), by Newton's method."""
    names = list(examples[0][0])
    inputs = np.array([[*(signals[name] for name in names), 1] for signals, _, _ in examples], float)
    labels, counts = np.array([example[1:] for example in examples], float).T
    penalty = np.diag([DOUBTS_HELD if name in DOUBTS else 0.5 for name in names] + [1e-6])
    fitted = np.zeros(len(names) + 1)
    prior = np.array([DOUBTS.get(name, 0) for name in [*names, "bias"]], float)
    for _ in range(15):
        chances = 1 / (1 + np.exp(-inputs @ fitted))
        curvature = (inputs.T * counts * chances * (1 - chances)) @ inputs + penalty
        fitted -= np.linalg.solve(curvature, inputs.T @ (counts * (chances - labels)) + penalty @ (fitted - prior))
    return dict(zip([*names, "bias"], fitted.round(2).tolist(), strict=True))


def save(fitted):
    weights.FILE.write_text(json.dumps(json.loads(weights.FILE.read_bytes()) | fitted, indent=2) + "\n")


def without_subjects(signals):
    """The same link where no file is about the name. Many collections are like that, and Wikipedia is not."""
    kept = signals["shares_a_name"] / max(signals["about_a_name"], signals["shares_a_name"], 1e-9)
    weakened = {name: signals[name] * kept for name in ("named_early", "named_in_context", "linked_and_adds")}
    return signals | weakened | {"about_a_name": 0}


def fit_chains(cases, models):
    starts, links, hops = [], [], []
    for view, question, weight in cases:
        chains = Chains(Ranking(view, question.text, Budget()), models.reranker, Budget())
        firsts = {}
        for link in chains.starts()[1]:
            path = view.evidence(link.row).path
            starts.append((link.signals, path in question.paths and path not in firsts, weight))
            firsts.setdefault(path, link.row)
        for number, row in enumerate(row for path, row in firsts.items() if path in question.paths):
            found = [(link, view.evidence(link.row).path in question.paths) for link in chains.next_links([row])]
            links += [(link.signals, needed, weight) for link, needed in found]
            links += [(without_subjects(link.signals), needed, weight / 2) for link, needed in found]
            hops += [] if number else [(chains, found, weight)]
    link_weights = fit(links)
    rereads = []
    for chains, found, weight in hops:
        best = sorted(found, key=lambda pair: -weights.odds(link_weights, pair[0].signals))[: ultra.REREAD]
        for (link, needed), gap in zip(best, chains.reread([link for link, _ in best]), strict=True):
            rereads.append(({"link": weights.odds(link_weights, link.signals), "answers_hop": gap}, needed, weight))
    return {"START": fit(starts), "LINK": link_weights, "REREAD": fit(rereads)}


def fit_chain_answers(cases, models):
    """Takes (view, question). The chains are those that the weights in force give."""
    walks, quoted = [], []
    for view, question in cases:
        plan = make_plan(question.text)
        if plan.ask.kind == "yes_no":
            continue
        study = Study(plan, Focus(view, plan.wording, Budget()), models, Budget())
        search = ultra.Search(plan.question, study, models, Budget())
        if walked := ultra.walk_for(plan, study, search, Budget()):
            walks.append((walked.signals(), is_same_answer(walked.last.candidates[0].words, question.answers), 1))
        reply = ask(view, question.text, "ultra")
        if (chain := reply.findings.chain) and not reply.short:
            has_it = any(says(quote.text, answer) for quote in reply.cited for answer in question.answers)
            quoted.append(({"weakest": ultra.weakest(chain)}, has_it, 1))
    return {"WALKED": fit(walks), "CHAIN_QUOTED": fit(quoted)}


def chain_answer_cases(views):
    yield from ((views["hotpotqa", True], question) for question in public_sets.chains()[:FITTED_CHAINS])
    for name in WIKIPEDIA:
        yield from ((views[name, True], question) for question in public_sets.questions(name)[: FITTED_QUESTIONS // 2])


def answer_signals(view, text, models):
    ranking = Ranking(view, text, Budget())
    return answerable.signals(ranking, ranking.rerank(models.reranker, list(ranking.hits)[:RERANKED]))


def answer_cases(views):
    """(view, question, whether it is answered there, weight)."""
    asked = {name: [q.text for q in public_sets.questions(name)[:FITTED_QUESTIONS]] for name in WIKIPEDIA}
    incidents = [q.text for ours in (False, True) for q in public_sets.incident_questions(ours)]
    drive = [text for text, _, _ in office.ANSWERED]
    for name, other in (WIKIPEDIA, WIKIPEDIA[::-1]):
        yield from ((views[name, True], text, True, 1) for text in asked[name])
        yield from ((views[name, True], text, False, 1) for text in [*asked[other][:100], *incidents[::2]])
    yield from ((views["incidents"], text, True, 3 * OWN_WEIGHT) for text in incidents)
    yield from ((views["incidents"], text, False, 1) for text in [*asked["hotpotqa"][:30], *drive])
    yield from ((views["office"], text, True, OWN_WEIGHT) for text in drive)
    yield from ((views["office"], text, False, 3) for text in [*office.UNANSWERED, *incidents[::2]])


def fit_all(views, models):
    answered = [(answer_signals(view, text, models), *rest) for view, text, *rest in answer_cases(views)]
    cases = [
        (views[name, titles], question, 1)
        for name, titles in product(WIKIPEDIA, (True, False))
        for question in public_sets.questions(name)[:FITTED_QUESTIONS]
    ]
    cases += [(views["incidents"], question, OWN_WEIGHT) for question in public_sets.incident_questions(ours=True)]
    return {"COVERED": fit(answered)} | fit_chains(cases, models)


def studies(views, models):
    """(question, study, weight) for each question on which the weights decide."""
    for name, question in labelled.fitted_on():
        plan = make_plan(question.query)
        study = Study(plan, Focus(views[name], plan.wording, Budget()), models, Budget())
        if plan.language == "en" and not study.focus.is_ruled_out and not study.overview():
            yield question, study, READING_WEIGHTS.get(name, 1)


def is_right(candidate, question):
    if question.is_phrase:
        return any(says(candidate.quote.text, answer) for answer in question.answers)
    return is_same_answer(candidate.words, question.answers)


def fit_choice(cases):
    groups = []
    for question, study, weight in cases:
        study.read(READ_AT_MOST if study.plan.wants_a_value else READ_FIRST)
        groups.append((study.choices, [is_right(choice.candidate, question) for choice in study.choices], weight))
    return fit_shares(groups, CHOICE_PRIOR)


def fit_shares(questions, priors):
    """The weights under which the right choices of each question have the largest share, by gradient ascent."""
    names = list(questions[0][0][0].signals)
    groups = [
        (np.array([list(one.signals.values()) for one in choices], float), np.array(right), weight)
        for choices, right, weight in questions
        if any(right) and not all(right)
    ]
    fitted = prior = np.array([priors.get(name, 0) for name in names], float)
    for _ in range(400):
        slope = PRIOR_WEIGHT * (prior - fitted)
        for inputs, right, weight in groups:
            shares = np.exp(inputs @ fitted - (inputs @ fitted).max())
            slope += weight * (shares * right / shares[right].sum() - shares / shares.sum()) @ inputs
        fitted = fitted + slope / len(groups)
    return dict(zip(names, fitted.round(2).tolist(), strict=True))


def fit_reading(cases):
    answered, short, quoted = [], [], []
    for question, study, weight in cases:
        signals, best, has_answer = study.weigh(), study.candidates[0], question.paths != []
        is_quoted = any(says(best.quote.text, answer) for answer in question.answers)
        answered.append((signals, has_answer, weight * (1 if has_answer else NEAR_MISS_WEIGHT)))
        if has_answer:
            quoted.append((signals, is_quoted, weight))
        if has_answer and not question.is_phrase:
            short.append((signals, is_right(best, question), weight))
    # Each keeps the signals that it has now.
    return {
        name: fit(
            [({key: all_[key] for key in getattr(weights, name) if key != "bias"}, *rest) for all_, *rest in rows]
        )
        for name, rows in {"ANSWERED": answered, "SHORT": short, "QUOTED": quoted}.items()
    }


def fit_rulings(view, models):
    plans = [(make_plan(question), said) for question, said in labelled.yes_or_no("freight")]
    studied = [(Study(plan, Focus(view, plan.wording, Budget()), models, Budget()), said) for plan, said in plans]
    for _ in range(2):
        rulings = [(ruling.signals, said) for study, said in studied if (ruling := study.ruling())]
        for own, way in ((weights.YES, True), (weights.NO, False)):
            own.update(fit([(signals, said is way, 1) for signals, said in rulings]))


def fit_all_reading(views, models):
    """How far a study reads depends on the weights, so each is fitted with those before it in force."""
    weights.CHOICE.update(fit_choice(studies(views, models)))
    for _ in range(2):
        for name, own in fit_reading(studies(views, models)).items():
            getattr(weights, name).update(own)
    fit_rulings(views["freight"], models)
    return {name: getattr(weights, name) for name in ("CHOICE", "ANSWERED", "SHORT", "QUOTED", "YES", "NO")}


def main():
    if sys.argv[1:] not in (["reading"], ["chains"]):
        sys.exit(__doc__)
    models = Models(Settings())
    with tempfile.TemporaryDirectory() as folder:
        index = Index(Path(folder), models)
        if sys.argv[1] == "reading":
            views = {name: index.view_of(labelled.files_of(name)) for name in [*labelled.SPLITS, "office"]}
            fitted = fit_all_reading(views, models)
        else:
            views = {key: index.view_of(public_sets.corpus(*key)) for key in product(WIKIPEDIA, (True, False))}
            views |= {"incidents": index.view_of(public_sets.incident_reports()), "office": index.view_of(office.FILES)}
            fitted = fit_all(views, models)
            for name, own in fitted.items():
                getattr(weights, name).update(own)
            fitted |= fit_chain_answers(chain_answer_cases(views), models)
    save(fitted)


if __name__ == "__main__":
    main()
