"""The one table of modes. The API, the command line, MCP and the console all derive from it."""

from typing import TYPE_CHECKING, Literal

from citewell.research.modes.auto import Auto
from citewell.research.modes.brief.mode import Briefing
from citewell.research.modes.mode import Mode
from citewell.research.modes.recall.mode import Recall
from citewell.research.modes.standard.mode import Standard
from citewell.research.modes.table.mode import Table
from citewell.research.modes.ultra.mode import Ultra

MODES: dict[str, Mode] = {mode.name: mode for mode in (Standard(), Ultra(), Recall(), Table(), Briefing(), Auto())}
DEFAULT_MODE = Auto.name
"""Wherever a person asks. A request to the API that names no mode is `standard`."""
_OF_A_QUESTION = [name for name, mode in MODES.items() if not mode.takes_columns]
SUMMARIES = " ".join(f"{name}: {MODES[name].summary}" for name in _OF_A_QUESTION)

if TYPE_CHECKING:
    ModeName = str
    QuestionMode = str
else:
    ModeName = Literal[*MODES]
    QuestionMode = Literal[*_OF_A_QUESTION]
