"""One contract, for both sides of each port. `make test-stack` runs it against a second emulator too."""

import uuid

import pytest

from citewell.aws.home import aws_ports
from citewell.local.blobs import FolderBlobs
from citewell.local.table import SqliteTable
from tests.aws.emulator import clients_for, deployed_url, make_stack, moto_url


@pytest.fixture(scope="module", params=["local", "moto", pytest.param("ministack", marks=pytest.mark.stack)])
def home(request):
    return request.param


@pytest.fixture(scope="module")
def aws(home):
    if home == "local":
        return None
    client = clients_for(moto_url() if home == "moto" else deployed_url())
    return client, make_stack(client)


@pytest.fixture
def table(aws, tmp_path):
    if aws:
        yield aws_ports(aws[1], aws[0]).table
        return
    table = SqliteTable(tmp_path / "table.sqlite")
    yield table
    table.close()


@pytest.fixture
def blobs(aws, tmp_path):
    return aws_ports(aws[1], aws[0]).blobs if aws else FolderBlobs(tmp_path)


@pytest.fixture
def pk():
    """A partition or a folder that no other test uses."""
    return uuid.uuid4().hex
