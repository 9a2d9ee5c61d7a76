"""A part of a run's time."""

import math
import time

from citewell.work.budget import Budget


class Share(Budget):
    """It stops when the whole does, and books its tokens there. A strict one is also out of time after `seconds`."""

    def __init__(self, whole: Budget, seconds: float, *, strict: bool) -> None:
        end = time.time() + seconds
        super().__init__(end if strict else math.inf, pause_at=end)
        self._whole = whole

    def check(self) -> None:
        self._whole.check()
        super().check()

    def spend(self, input_tokens: int, output_tokens: int) -> None:
        self._whole.spend(input_tokens, output_tokens)
