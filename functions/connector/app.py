"""One step of a connector's sync. Only this function reaches sources."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from citewell.aws.home import aws_services
from citewell.aws.telemetry import observed
from citewell.aws.triggers import run_task


@observed
def handler(event: dict[str, Any], _context: LambdaContext) -> Any:
    return run_task(aws_services(), event)
