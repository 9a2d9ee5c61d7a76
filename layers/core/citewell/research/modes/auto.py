"""The auto mode. It lasts only until planning ends, and the run then has the mode that suits its plan."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from citewell.research.modes.mode import Mode
from citewell.research.modes.standard.mode import Standard

if TYPE_CHECKING:
    from citewell.research.plans.plan import Plan


class Auto(Mode):
    name = "auto"
    summary = "Picks the mode that suits the question, among those that the key may use."
    is_deep = False

    @staticmethod
    def pick(plan: "Plan", allowed: Sequence[Mode]) -> Mode:
        return next((mode for mode in allowed if mode.suits(plan)), Standard())
