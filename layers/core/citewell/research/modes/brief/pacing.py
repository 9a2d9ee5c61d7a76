"""Stops a piece of a brief while there is still time to give the rest."""

import time

from citewell.work.budget import Budget, OutOfTime


class Early(Budget):
    """Runs out `spare` seconds before the whole should wrap up."""

    def __init__(self, whole: Budget, spare: float = 0) -> None:
        super().__init__(pause_at=time.time() + whole.remaining() - spare)
        self._whole = whole

    def check(self) -> None:
        self._whole.check()
        if self.remaining() <= 0:
            raise OutOfTime

    def spend(self, input_tokens: int, output_tokens: int) -> None:
        self._whole.spend(input_tokens, output_tokens)
