"""The kinds of source: which addresses each may have here, and the code that reads it, loaded when a sync runs."""

import re
from importlib.util import find_spec
from urllib.parse import urlsplit

from citewell.connectors.connector import Connector
from citewell.connectors.source import Source, Visit
from citewell.errors import InvalidRequest
from citewell.settings import Settings
from citewell.work.addresses import Guard, Resolver, system_resolver

_ONLY_FOR = {"branch": "git", "folder": "git", "max_pages": "web"}


class Sources:
    def __init__(self, settings: Settings, resolve: Resolver = system_resolver) -> None:
        self.guard = Guard(settings.connector_allow_local, resolve, "CITEWELL_CONNECTOR_ALLOW_LOCAL")
        self._buckets = set(re.findall(r"[\w.-]+", settings.connector_buckets.replace("s3://", "")))

    def admit(self, connector: Connector, *, resolving: bool = True) -> None:
        """Also before each sync, because settings change, and a connector may have come in an archive."""
        url = connector.url
        for field, kind in _ONLY_FOR.items():
            if getattr(connector, field) is not None and connector.type != kind:
                raise InvalidRequest(f"{field}: only a {kind} connector takes it.")
        if connector.type == "s3":
            self._admit_bucket(connector)
        elif connector.type == "git" and url.startswith("file://"):
            if not self.guard.allow_private:
                raise InvalidRequest(f"url: it must use HTTPS. {self.guard.way_out}")
            if not re.match(r"file://(localhost)?/", url):
                raise InvalidRequest("url: send the folder's whole path, such as file:///srv/handbook.")
        elif connector.type == "git" and re.match(r"(ssh|git)://|[\w.-]+@[\w.-]+:", url):
            raise InvalidRequest("url: send the repository's HTTPS address, and a `token` if it is private.")
        else:
            (self.guard.admit if resolving else self.guard.target)(url)
            if connector.type == "git" and (urlsplit(url).query or urlsplit(url).fragment):
                raise InvalidRequest("url: a repository's has no ? or #. Send `branch`, `folder` and `token` apart.")

    def open(self, visit: Visit) -> Source:
        self.admit(visit.connector, resolving=False)
        match visit.connector.type:
            case "git":
                from citewell.connectors.git import GitSource

                return GitSource(visit)
            case "s3":
                from citewell.connectors.s3 import S3Source

                return S3Source(visit)
            case "web":
                from citewell.connectors.web import WebSource

                return WebSource(visit)

    def _admit_bucket(self, connector: Connector) -> None:
        if not (found := re.fullmatch(r"s3://([\w.-]+)(/.*)?", connector.url)):
            raise InvalidRequest("url: send s3://bucket/prefix, with no user name or password.")
        if found[1] not in self._buckets:
            raise InvalidRequest(f"url: the bucket {found[1]} is not among those in CITEWELL_CONNECTOR_BUCKETS.")
        if connector.has_token:
            raise InvalidRequest("token: an s3 connector takes none. It uses the server's own AWS credentials.")
        if not find_spec("boto3"):
            raise InvalidRequest("type: s3 needs the AWS libraries. Install citewell[aws].")
