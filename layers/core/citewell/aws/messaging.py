"""Workflows on Step Functions, the bus on EventBridge and the queue on SQS.

Each makes its client when first used, because most functions never need one and a client slows a cold start.
"""

import json
import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from botocore.exceptions import ClientError

from citewell.aws.clients import code_of, reaching
from citewell.errors import Unavailable
from citewell.store.aws_limits import check_execution_name, encode_state
from citewell.store.ports import MAX_QUEUE_DELAY_SECONDS

if TYPE_CHECKING:
    from mypy_boto3_events import EventBridgeClient
    from mypy_boto3_sqs import SQSClient
    from mypy_boto3_stepfunctions import SFNClient

EVENT_SOURCE = "citewell"
NUDGE_TYPE = "Event log grew"
_NUDGES_IN_AN_ENTRY = 50
"""A call takes 10 entries and 256 KB, and a nudge has under 400 bytes."""


class StepFunctions:
    def __init__(self, client: Callable[[], "SFNClient"], machine_prefix: str) -> None:
        self._client = client
        self._prefix = machine_prefix

    def start(self, workflow: str, name: str, state: Mapping[str, Any]) -> None:
        with reaching("Step Functions"):
            try:
                self._client().start_execution(
                    stateMachineArn=self._prefix + workflow, name=check_execution_name(name), input=encode_state(state)
                )
            except ClientError as error:
                if code_of(error) != "ExecutionAlreadyExists":
                    raise

    def stop(self, workflow: str, name: str) -> None:
        execution = f"{self._prefix.replace(':stateMachine:', ':execution:')}{workflow}:{name}"
        with reaching("Step Functions"):
            try:
                self._client().stop_execution(executionArn=execution)
            except ClientError as error:
                # A ValidationException says that it has ended already.
                if code_of(error) not in ("ExecutionDoesNotExist", "ValidationException"):
                    raise


class EventBridge:
    def __init__(self, client: Callable[[], "EventBridgeClient"], bus: str) -> None:
        self._client = client
        self._bus = bus

    def publish(self, nudges: Sequence[Mapping[str, Any]]) -> None:
        entries = [
            {
                "EventBusName": self._bus,
                "Source": EVENT_SOURCE,
                "DetailType": NUDGE_TYPE,
                "Detail": json.dumps({"nudges": nudges[start : start + _NUDGES_IN_AN_ENTRY]}),
            }
            for start in range(0, len(nudges), _NUDGES_IN_AN_ENTRY)
        ]
        for start in range(0, len(entries), 10):
            self._put(entries[start : start + 10])

    def _put(self, entries: list[Any]) -> None:
        """The call succeeds even when some of its entries fail."""
        for pause in (0, 0.05, 0.2, 0.8):
            time.sleep(pause)
            with reaching("EventBridge"):
                results = self._client().put_events(Entries=entries)["Entries"]
            entries = [entry for entry, result in zip(entries, results, strict=True) if result.get("ErrorCode")]
            if not entries:
                return
        raise Unavailable(f"EventBridge refused {len(entries)} entries. Try again.")


class Sqs:
    def __init__(self, client: Callable[[], "SQSClient"], url: str) -> None:
        self._client = client
        self._url = url

    def send(self, message: Mapping[str, Any], delay: float = 0) -> None:
        seconds = math.ceil(min(max(delay, 0), MAX_QUEUE_DELAY_SECONDS))
        with reaching("SQS"):
            self._client().send_message(QueueUrl=self._url, MessageBody=json.dumps(message), DelaySeconds=seconds)
