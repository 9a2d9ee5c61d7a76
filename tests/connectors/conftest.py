import pytest

from tests.connectors.sources import Repository, Site
from tests.reports import CERTIFICATE, CHECKOUT, DISK


@pytest.fixture
def repository(tmp_path):
    files = {"checkout.md": CHECKOUT, "ops/disk.md": DISK, "ops/tls/certificate.md": CERTIFICATE}
    with Repository(tmp_path, files | {".github/notes.md": "Hidden."}) as repository:
        yield repository


@pytest.fixture
def site():
    with Site() as site:
        yield site
