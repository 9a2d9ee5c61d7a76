"""A table's cell that a person has set.

Corrections are part of their file's record. So they are seen by whoever sees the file, travel with it in archives, and
go when it is deleted, erased or replaced by other bytes.
"""

import time
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, FiniteFloat

MAX_CORRECTIONS_BYTES = 32 * 1024
"""Of one file."""


class Correction(BaseModel, frozen=True):
    question: str = Field(max_length=1000, pattern=r"\S")
    type: str = Field(max_length=20)
    value: bool | int | FiniteFloat | str | list[str] | None
    unit: str | None = Field(None, max_length=40)
    key_id: str = Field(max_length=100)
    at: float = Field(default_factory=time.time, ge=0, lt=2**37)

    def is_for(self, question: str, type: str) -> bool:
        return type == self.type and question.casefold().split() == self.question.casefold().split()


def within_limit(corrections: tuple[Correction, ...]) -> tuple[Correction, ...]:
    if sum(len(one.model_dump_json().encode()) for one in corrections) > MAX_CORRECTIONS_BYTES:
        raise ValueError(f"a file's corrections may take {MAX_CORRECTIONS_BYTES:,} bytes in all")
    return corrections


Corrections = Annotated[tuple[Correction, ...], AfterValidator(within_limit)]
