"""The part of the Amazon States Language that local mode runs. A file that uses any more of it is refused."""

import random
import time
from collections.abc import Mapping
from datetime import datetime
from importlib import resources
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_pascal

Path = Annotated[str, Field(pattern=r"^\$(\.\w+)*$")]


class StateError(Exception):
    """A failure, under the name that `Retry` and `Catch` match."""

    def __init__(self, name: str, cause: str = "") -> None:
        super().__init__(f"{name}: {cause}")
        self.name = name
        self.cause = cause


def select(data: Any, path: str) -> Any:
    for name in path.split(".")[1:]:
        if not isinstance(data, dict) or name not in data:
            raise StateError("States.Runtime", f"The state has no {path}.")
        data = data[name]
    return data


def merge(data: Any, result: Any, path: str | None) -> Any:
    """What a state passes on, by its `ResultPath`."""
    return data if path is None else result


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal, extra="forbid", frozen=True)

    comment: str = ""


class _Handler(_Part):
    error_equals: list[str]

    def matches(self, error: StateError) -> bool:
        if error.name in self.error_equals:
            return True
        uncatchable = error.name in ("States.Runtime", "States.DataLimitExceeded")
        return not uncatchable and not {"States.ALL", "States.TaskFailed"}.isdisjoint(self.error_equals)


class Retrier(_Handler):
    interval_seconds: float = 1
    backoff_rate: float = 2
    max_attempts: int = 3
    max_delay_seconds: float = 86_400
    jitter_strategy: Literal["NONE", "FULL"] = "NONE"

    def pause(self, retries: int) -> float:
        seconds = min(self.interval_seconds * self.backoff_rate ** min(retries, 100), self.max_delay_seconds)
        return random.uniform(0, seconds) if self.jitter_strategy == "FULL" else seconds


class Catcher(_Handler):
    result_path: Literal["$"] | None = "$"
    next: str


class _Work(_Part):
    result_path: Literal["$"] | None = "$"
    catch: list[Catcher] = []
    next: str | None = None
    end: bool = False


class Task(_Work):
    type: Literal["Task"]
    resource: str
    parameters: dict[str, str | int | bool]
    retry: list[Retrier] = []

    def payload(self, data: Any) -> dict[str, Any]:
        return {
            name.removesuffix(".$"): select(data, str(value)) if name.endswith(".$") else value
            for name, value in self.parameters.items()
        }


class Map(_Work):
    type: Literal["Map"]
    items_path: Path = "$"
    max_concurrency: int = 0
    item_processor: "Processor"


class Rule(_Part):
    variable: Path
    boolean_equals: bool | None = None
    string_equals: str | None = None
    is_present: bool | None = None
    next: str

    def holds(self, data: Any) -> bool:
        try:
            value = select(data, self.variable)
        except StateError:
            if self.is_present is None:
                raise
            return not self.is_present
        if self.is_present is not None:
            return self.is_present
        return bool(value is self.boolean_equals if self.string_equals is None else value == self.string_equals)


class Choice(_Part):
    type: Literal["Choice"]
    choices: list[Rule]
    default: str

    def choose(self, data: Any) -> str:
        return next((rule.next for rule in self.choices if rule.holds(data)), self.default)


class Wait(_Part):
    type: Literal["Wait"]
    timestamp_path: Path
    next: str

    def seconds_left(self, data: Any) -> float:
        return datetime.fromisoformat(select(data, self.timestamp_path)).timestamp() - time.time()


class Succeed(_Part):
    type: Literal["Succeed"]


class Fail(_Part):
    type: Literal["Fail"]
    error: str = "States.Fail"
    cause: str = ""


class Graph(_Part):
    start_at: str
    states: Mapping[str, Annotated[Task | Map | Choice | Wait | Succeed | Fail, Field(discriminator="type")]]

    @model_validator(mode="after")
    def _every_step_leads_somewhere(self) -> Self:
        targets = {self.start_at}
        for name, state in self.states.items():
            if isinstance(state, Choice):
                targets |= {state.default, *(rule.next for rule in state.choices)}
            elif isinstance(state, Wait):
                targets.add(state.next)
            elif isinstance(state, _Work):
                if state.end == bool(state.next):
                    raise ValueError(f"{name} needs either Next or End")
                targets |= {state.next or name, *(catcher.next for catcher in state.catch)}
        if unknown := targets - self.states.keys():
            raise ValueError(f"there is no state named {min(unknown)}")
        return self


class Processor(Graph):
    processor_config: dict[Literal["Mode"], Literal["INLINE"]] = {}


class Machine(Graph):
    timeout_seconds: float = 365 * 86_400


def load_machines() -> dict[str, Machine]:
    files = (file for file in resources.files("citewell.app.workflows").iterdir() if file.name.endswith(".asl.json"))
    return {file.name.removesuffix(".asl.json"): Machine.model_validate_json(file.read_bytes()) for file in files}
