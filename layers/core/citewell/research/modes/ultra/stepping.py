"""Answers a chained question a step at a time. The reader's answer to each step is the subject of the next."""

from typing import NamedTuple

from citewell.research.modes import weights
from citewell.research.modes.standard.reading import Candidate
from citewell.research.modes.standard.study import READ_FIRST, Study
from citewell.research.plans.plan import Plan
from citewell.research.plans.planner import make_plan
from citewell.research.plans.steps import first_steps
from citewell.search.focus import Focus
from citewell.search.view import View
from citewell.text.words import key_terms
from citewell.work.budget import Budget

_MAX_STEPS = 3
_RERANKED = 10
# In the reader's logits. A wrong step leads to a question that nothing answers, so a doubtful one is worth trying.
_TAKEN_FROM = -6


class Walk(NamedTuple):
    steps: list[Candidate]
    """The answer to each step."""
    last: Study
    """Of what is then left of the question."""

    def signals(self) -> dict[str, float]:
        own, best = self.last.signals(self.last.read(READ_FIRST)[0]), self.last.candidates[0]
        return {
            "margin": max(best.margin, -15) / 10,
            "rival": own["rival"],
            "misfit": own["misfit"],
            "weakest_step": min(*(step.margin for step in self.steps), 10) / 10,
            "stayed": any(step.row == best.row for step in self.steps),
        }

    def chance(self) -> float:
        """That its last answer is the question's."""
        return weights.chance(weights.WALKED, self.signals())


def walk(plan: Plan, view: View, budget: Budget) -> Walk | None:
    """`None` when not even one step could be taken."""
    question, answers = plan.asking, list[Candidate]()
    while (steps := first_steps(question)) and len(answers) < _MAX_STEPS and budget.remaining() > 0:
        taken = ((step, _answer(step.question, plan, view, budget)) for step in steps)
        if not (found := next(((step, answer) for step, answer in taken if answer), None)):
            break
        question = found[0].with_answer(found[1].words)
        answers.append(found[1])
    last = _study(question, plan, view, budget) if answers else None
    return Walk(answers, last) if last and last.first_hits and last.read(READ_FIRST) else None


def _study(question: str, whole: Plan, view: View, budget: Budget) -> Study:
    plan = make_plan(question, today=whole.today)
    return Study(plan, Focus(view, plan.wording, budget), view.models, budget, _RERANKED)


def _answer(question: str, whole: Plan, view: View, budget: Budget) -> Candidate | None:
    study = _study(question, whole, view, budget)
    best = study.read(READ_FIRST)[0].best if study.first_hits else None
    is_a_new_name = best and not best.words.islower() and not set(key_terms(best.words)) <= set(key_terms(question))
    return best if best and is_a_new_name and best.margin >= _TAKEN_FROM else None
