"""Moves new events into the outboxes of the webhooks that want them, and tells the watches that they concern."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from citewell.aws.home import aws_services
from citewell.aws.telemetry import observed


@observed
def handler(event: dict[str, Any], _context: LambdaContext) -> None:
    aws_services().fan_out(event["detail"]["nudges"])
