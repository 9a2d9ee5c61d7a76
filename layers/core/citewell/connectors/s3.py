"""A prefix of an S3 bucket, read with the process's own AWS credentials."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from citewell.connectors.source import MAX_FILES, Item, Listing, SourceError, Visit

_MAX_KEYS = 20 * MAX_FILES
_CONFIG = Config(connect_timeout=5, read_timeout=30, retries={"mode": "standard", "total_max_attempts": 3})
_LASTING = {
    "AccessDenied": "S3 denies access. Check the bucket's policy, and that of its KMS key.",
    "NoSuchBucket": "There is no such bucket.",
    "InvalidObjectState": "It is archived in S3 Glacier, and has to be restored there first.",
}


class S3Source:
    at_once = 4

    def __init__(self, visit: Visit) -> None:
        self._selection = visit.connector.selection
        self._budget = visit.budget
        self._bucket, _, prefix = visit.connector.url[len("s3://") :].partition("/")
        # As a folder, so that `reports` does not take in `reports-private`.
        self._prefix = prefix.removesuffix("/") + "/" if prefix else ""
        with _talking():
            self._client = boto3.Session().client("s3", config=_CONFIG)

    def list(self, listing: Listing, until: float) -> None:
        while not listing.is_done:
            self._budget.check()
            place: dict[str, Any] = {"ContinuationToken": listing.notes["next"]} if listing.notes else {}
            try:
                with _talking():
                    page = self._client.list_objects_v2(Bucket=self._bucket, Prefix=self._prefix, **place)
            except SourceError as error:
                if not listing.items:
                    raise
                listing.gap, listing.is_done = error.failure(), True
                return
            for found in page.get("Contents", ()):
                key, name = found["Key"], found["Key"].removeprefix(self._prefix)
                # A key that ends in a slash only makes a folder show in S3's console.
                if not key.endswith("/") and self._selection.wants(name):
                    listing.add(name, Item(found["ETag"], key, f"s3://{self._bucket}/{key}", found["Size"]))
            if (seen := listing.notes.get("seen", 0) + len(page.get("Contents", ()))) > _MAX_KEYS:
                raise SourceError(f"The prefix has more than {_MAX_KEYS:,} keys. Narrow it.", code="source_too_large")
            listing.is_done = not page["IsTruncated"]
            listing.notes = {} if listing.is_done else {"next": page["NextContinuationToken"], "seen": seen}
            if time.time() >= until:
                return

    def fetch(self, item: Item) -> bytes:
        with _talking():
            return self._client.get_object(Bucket=self._bucket, Key=item.locator, IfMatch=item.version)["Body"].read()

    def close(self) -> None:
        self._client.close()


@contextmanager
def _talking() -> Iterator[None]:
    """AWS's own message names accounts and roles."""
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        cause = (
            error.response.get("Error", {}).get("Code", "") if isinstance(error, ClientError) else type(error).__name__
        )
        if cause in _LASTING:
            raise SourceError(_LASTING[cause]) from None
        if cause in ("PreconditionFailed", "NoSuchKey"):
            raise SourceError("It changed during the sync. The next one catches up.", retryable=True) from None
        raise SourceError(f"Cannot read from S3 ({cause}).", code="source_unreachable", retryable=True) from None
