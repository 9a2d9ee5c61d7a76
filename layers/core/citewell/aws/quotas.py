"""Whether an account's Lambda quotas fit the stack. AWS gives a new account less concurrency and memory than usual."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from botocore.exceptions import ClientError

from citewell.aws.clients import code_of
from citewell.clock import new_id

_MEMORY_LIMIT = re.compile(r"memorySize.*?less than or equal to (\d+)", re.IGNORECASE)


class Quotas:
    def __init__(self, client: Callable[[str], Any]) -> None:
        self._client = client
        self._lambda = client("lambda")
        self.unchecked: list[str] = []

    def shortfalls(self, max_active_runs: int, memory_mb: int | None) -> Iterator[str]:
        """Each says what to raise. Without `memory_mb`, memory is not checked."""
        region = self._lambda.meta.region_name
        if (concurrency := self._concurrency()) is not None and concurrency <= max_active_runs:
            yield (
                f"This account may run {concurrency:,} Lambda functions at once in {region}. MaxActiveRuns is "
                f"{max_active_runs:,}, and each run holds one, so runs could leave none for the API. Either add "
                f'"MaxActiveRuns={max(1, concurrency // 2)}" to parameter_overrides in samconfig.toml, or raise '
                '"Concurrent executions":\n  aws service-quotas request-service-quota-increase --service-code lambda '
                f"--quota-code L-B99A9384 --desired-value {max(1000, 2 * max_active_runs)} --region {region}"
            )
        if memory_mb and (limit := self._memory_limit_below(memory_mb)):
            yield (
                f"This account's Lambda functions may have {limit:,} MB of memory in {region}, and the stack needs "
                f"{memory_mb:,} MB. Ask AWS Support to raise the account's function memory quota."
            )

    def _concurrency(self) -> int | None:
        try:
            return int(self._lambda.get_account_settings()["AccountLimit"]["UnreservedConcurrentExecutions"])
        except ClientError as error:
            self.unchecked.append(f"Lambda's concurrency quota could not be checked ({code_of(error)}).")
            return None

    def _memory_limit_below(self, memory_mb: int) -> int | None:
        """No call reads this quota, but a refusal names it. With no such role and no code, no function can result."""
        _, partition, _, _, account, *_ = self._client("sts").get_caller_identity()["Arn"].split(":")
        name = new_id("citewell-quota-check")
        try:
            self._lambda.create_function(
                FunctionName=name,
                Role=f"arn:{partition}:iam::{account}:role/{name}",
                Runtime="python3.13",
                Handler="none.none",
                Code={"ZipFile": b"none"},
                MemorySize=memory_mb,
            )
        except ClientError as error:
            if limit := _MEMORY_LIMIT.search(str(error)):
                return int(limit[1])
            if code_of(error) != "InvalidParameterValueException":
                self.unchecked.append(f"Lambda's memory quota could not be checked ({code_of(error)}).")
        else:
            # An emulator may accept it.
            self._lambda.delete_function(FunctionName=name)
        return None
