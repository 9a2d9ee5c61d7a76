"""The one table of modes. The API, the command line, MCP and the console all derive from it."""

from typing import TYPE_CHECKING, Literal

from citewell.research.modes.mode import Mode
from citewell.research.modes.recall.mode import Recall
from citewell.research.modes.standard.mode import Standard
from citewell.research.modes.ultra.mode import Ultra

MODES: dict[str, Mode] = {mode.name: mode for mode in (Standard(), Ultra(), Recall())}
DEFAULT_MODE = Standard.name
SUMMARIES = " ".join(f"{mode.name}: {mode.summary}" for mode in MODES.values())

if TYPE_CHECKING:
    ModeName = str
else:
    ModeName = Literal[*MODES]
