"""AWS clients that give up well inside a request's time, and their errors in the product's terms."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, ParamValidationError

from citewell.store.ports import StorageUnavailable

log = logging.getLogger(__name__)

QUICK = Config(
    connect_timeout=2,
    read_timeout=5,
    retries={"mode": "standard", "total_max_attempts": 4},
    max_pool_connections=32,
    tcp_keepalive=True,
)
ONCE = QUICK.merge(Config(read_timeout=25, retries={"mode": "standard", "total_max_attempts": 1}))
BULK = QUICK.merge(
    Config(
        read_timeout=25,
        signature_version="s3v4",
        # Signed URLs then name the bucket's own region. The global endpoint redirects, which browsers refuse.
        s3={"addressing_style": "virtual"},
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
)


def code_of(error: ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")


@contextmanager
def reaching(service: str) -> Iterator[None]:
    """AWS's own message names accounts and roles, so it goes to the log and not to the caller."""
    try:
        yield
    except ParamValidationError as error:
        raise ValueError(str(error)) from error
    except (BotoCoreError, ClientError) as error:
        cause = code_of(error) if isinstance(error, ClientError) else type(error).__name__
        if cause == "ValidationException":
            raise ValueError(str(error)) from error
        log.warning("A call to %s failed: %s", service, error)
        raise StorageUnavailable(f"{service} is not available ({cause}). Try again.", retry_after=1) from error
