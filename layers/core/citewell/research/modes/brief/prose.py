"""What a language model adds to a brief: titles and prose. Where it fails, or time is short, the quotes stand."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from citewell.errors import ModelError, Unavailable
from citewell.models.prompting import fence, instructions, tokens
from citewell.research.answers import model
from citewell.research.answers.findings import Claim, Findings
from citewell.research.answers.outline import Line, Part
from citewell.research.answers.wording import in_one_line
from citewell.research.modes.brief.pacing import Early
from citewell.research.plans.plan import Plan
from citewell.text.escaping import in_markdown
from citewell.text.evidence import Evidence
from citewell.work.budget import Budget, OutOfTime

if TYPE_CHECKING:
    from citewell.models.catalog import Models

T = TypeVar("T")

_INSTRUCTIONS = instructions(__file__, "name_themes.txt")
_SPARE_SECONDS = 10
_QUOTES, _QUOTE_CHARS = 5, 300
_TITLE = re.compile(r"^[^\w\n]*(?:theme )?(\d{1,2})[^\w\n]+(\w[^\n]{1,70}?)[\s*\"”.]*$", re.IGNORECASE | re.MULTILINE)


class Prose:
    def __init__(self, plan: Plan, models: "Models", budget: Budget) -> None:
        self._plan, self._models, self._whole = plan, models, budget
        self._budget = Early(budget, _SPARE_SECONDS)
        self._chat = models.chat()
        self.warnings: list[str] = []
        self.claims: list[Claim] = []
        self.has_written = False

    def titles(self, themes: Sequence[Part], own: list[str]) -> list[str]:
        """`own` are those from the files' words. One stays where the model's is missing, or has a figure of its own."""
        chat, asked = self._chat, fence("question", self._plan.question)
        if not (chat and themes):
            return own
        room, shown = chat.room(_INSTRUCTIONS, asked) // len(themes), []
        for theme in themes:
            quotes = [
                in_one_line(line.quote.text)[:_QUOTE_CHARS] for line in theme.lines[:_QUOTES] if not line.quote.flagged
            ]
            while quotes and tokens(fence("passage", "\n".join(quotes), 10)) > room:
                quotes.pop()
            shown.append("\n".join(quotes))
        prompt = "".join(fence("passage", text, number) for number, text in enumerate(shown, 1) if text)
        reply = prompt and self._trying(lambda: chat.complete(_INSTRUCTIONS, prompt + asked, self._budget))
        given, titles = {int(number): title for number, title in _TITLE.findall(reply or "")}, list(own)
        for number, text in enumerate(shown):
            title = given.get(number + 1)
            if (
                title
                and text
                and title not in titles
                and set(re.findall(r"\d+", title)) <= set(re.findall(r"\d+", text))
            ):
                titles[number], self.has_written = title, True
        return titles

    def on(self, task: str, lines: Sequence[Line]) -> list[str | Evidence]:
        """A paragraph whose sentences were checked as any answer's are, or nothing."""
        question = f"For a report on “{self._plan.question}”: {task}"
        findings = Findings(evidence=[line.quote for line in lines])
        draft = self._trying(
            lambda: model.write(question, findings, self._models, self._budget, wishes=self._plan.instructions)
        )
        if not (draft and draft.cited):
            return []
        self.warnings += draft.warnings
        self.claims += draft.claims or ()
        self.has_written = True
        return [in_markdown(part) if isinstance(part, str) else part for part in draft.parts]

    def _trying(self, ask: Callable[[], T]) -> T | None:
        if not self._chat:
            return None
        try:
            self._budget.check()
            return ask()
        except OutOfTime:
            self._whole.check()
            self._chat, cause = None, "Time ran short."
        except Unavailable as error:
            self._chat, cause = None, error.message
        except ModelError as error:
            cause = error.message
        self.warnings.append(f"Part of this brief is in quotes, and not in the language model's words. {cause}")
        return None
