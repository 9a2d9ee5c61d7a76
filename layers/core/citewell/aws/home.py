"""The product on AWS. This is the one place where it is wired, from what the template puts in the environment."""

import json
import logging
import os
import tempfile
import threading
import time
import zlib
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import boto3
from pydantic_settings import BaseSettings, SettingsConfigDict

from citewell.app.services import Services
from citewell.aws.blobs import S3Blobs
from citewell.aws.clients import BULK, ONCE, QUICK, reaching
from citewell.aws.messaging import EventBridge, Sqs, StepFunctions
from citewell.aws.table import DynamoTable
from citewell.aws.textract import PATIENT, read_scan
from citewell.errors import CitewellError, InvalidRequest, Unavailable
from citewell.models.catalog import Models
from citewell.models.download import fetch_published
from citewell.settings import ModelSettings, Settings, load_settings
from citewell.store.ports import Ports

log = logging.getLogger(__name__)

_SECRET_SECONDS = 300
_NAMES_IN_SECRET = {*map(str.upper, ModelSettings.model_fields), "OPENAI_API_BASE", "CITEWELL_SEARXNG_URL"}


class Stack(BaseSettings):
    """The stack's resources. A function is told of a secret only if it may read it."""

    model_config = SettingsConfigDict(env_prefix="CITEWELL_AWS_", frozen=True)

    table: str
    bucket: str
    bus: str
    queue_url: str
    machine_prefix: str
    cluster_key_secret: str | None = None
    models_secret: str | None = None
    textract: bool = False


def aws_ports(stack: Stack, client: Callable[[str], Any]) -> Ports:
    return Ports(
        table=DynamoTable(client("dynamodb"), stack.table),
        blobs=S3Blobs(client("s3"), stack.bucket),
        workflows=StepFunctions(partial(client, "stepfunctions"), stack.machine_prefix),
        bus=EventBridge(partial(client, "events"), stack.bus),
        queue=Sqs(partial(client, "sqs"), stack.queue_url),
    )


def clients(session: boto3.Session) -> Callable[[str], Any]:
    """One client for each service. Clients may be shared between threads, but a session may not."""
    lock = threading.Lock()

    @cache
    def client(service: Any) -> Any:
        with lock:
            return session.client(service, config={"s3": BULK, "lambda": ONCE, "textract": PATIENT}.get(service, QUICK))

    return client


class AwsHome:
    """Keeps `Services` from one invocation to the next, and makes them anew when a secret has changed."""

    def __init__(self, stack: Stack, client: Callable[[str], Any], secret_seconds: float = _SECRET_SECONDS) -> None:
        self.ports = aws_ports(stack, client)
        self._stack = stack
        self.client = client
        self._secret_seconds = secret_seconds
        self._services: Services | None = None
        self._stale_at = 0.0
        # After a timeout Lambda starts a new process on the same /tmp, which should find the cache and not add one.
        sandbox = os.environ.get("AWS_LAMBDA_LOG_STREAM_NAME", stack.table)
        self._cache_dir = Path(tempfile.gettempdir()) / f"citewell-{zlib.crc32(sandbox.encode()):08x}"

    def services(self) -> Services:
        if self._services and time.monotonic() < self._stale_at:
            return self._services
        self._stale_at = time.monotonic() + self._secret_seconds
        try:
            settings = _settings_with(self._secrets())
        except CitewellError as error:
            if not self._services:
                raise Unavailable(f"The stack's settings cannot be read. {error.message}") from error
            log.error("Keeping the settings that were read before. %s", error.message)
            return self._services
        if self._services and self._services.settings == settings:
            return self._services
        if self._services:
            self._services.close()
        models = Models(
            settings,
            partial(fetch_published, cache_dir=self._cache_dir / "models", blobs=self.ports.blobs),
            partial(read_scan, partial(self.client, "textract")) if self._stack.textract else None,
        )
        self._services = Services(settings, self.ports, self._cache_dir, models)
        return self._services

    def _secrets(self) -> dict[str, str]:
        values = _model_settings(self._read(self._stack.models_secret)) if self._stack.models_secret else {}
        if self._stack.cluster_key_secret:
            values["CITEWELL_CLUSTER_KEY"] = self._read(self._stack.cluster_key_secret).strip()
        return values

    def _read(self, secret: str) -> str:
        with reaching("Secrets Manager"):
            return str(self.client("secretsmanager").get_secret_value(SecretId=secret)["SecretString"])


@cache
def aws_home() -> AwsHome:
    return AwsHome(Stack(), clients(boto3.Session()))


def aws_services() -> Services:
    return aws_home().services()


def _model_settings(secret: str) -> dict[str, str]:
    try:
        values = {name.upper(): str(value) for name, value in json.loads(secret).items() if value is not None}
    except (ValueError, AttributeError):
        raise InvalidRequest('The models secret must be a JSON object, such as {"OPENAI_MODEL": "..."}.') from None
    if values.keys() - _NAMES_IN_SECRET:
        # The name is left out, in case a key was pasted in its place.
        raise InvalidRequest("The models secret holds a name that is not a model setting. Check its spelling.")
    return values


def _settings_with(secrets: Mapping[str, str]) -> Settings:
    """Secrets go by the names of environment variables, and stay in the environment only while it is read."""
    before = {name: os.environ[name] for name in secrets if name in os.environ}
    os.environ.update(secrets)
    try:
        return load_settings()
    finally:
        for name in secrets:
            del os.environ[name]
        os.environ.update(before)
