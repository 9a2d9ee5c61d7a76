"""Starts the sync or the watch's run that is due, and reports a watch's run that has ended."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from citewell.aws.home import aws_services
from citewell.aws.telemetry import observed
from citewell.aws.triggers import run_task


@observed
def handler(event: dict[str, Any], _context: LambdaContext) -> Any:
    return run_task(aws_services(), event)
