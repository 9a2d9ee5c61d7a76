import uuid

import pytest
from botocore.exceptions import EndpointConnectionError

from citewell.connectors import s3
from tests.aws.emulator import Session, clients_for, moto_url
from tests.connectors.sources import Connected, counts, files_of
from tests.reports import CHECKOUT, DISK
from tests.servers import refused, serving

BUCKET = "citewell-sources"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    clients_for(moto_url())("s3").create_bucket(Bucket=BUCKET)
    with serving(tmp_path_factory.mktemp("s3"), {"CITEWELL_CONNECTOR_BUCKETS": f"other, {BUCKET}"}) as api:
        yield api


class Prefix:
    """`calls` has what the connector asked of S3. `interfere` runs before each."""

    def __init__(self):
        self.name, self.client = uuid.uuid4().hex, clients_for(moto_url())("s3")
        self.url, self.calls, self.interfere = f"s3://{BUCKET}/{self.name}", [], lambda operation, params: None

    def put(self, files, **options):
        for name, text in files.items():
            key = {"Bucket": BUCKET, "Key": self.name + name}
            self.client.delete_object(**key) if text is None else self.client.put_object(**key, Body=text, **options)

    def session(self):
        def asking(params, model, **_):
            self.calls.append((model.name, params.get("Key", "").removeprefix(self.name)))
            params |= {"MaxKeys": 2} if model.name == "ListObjectsV2" else {}
            self.interfere(model.name, params)

        session = Session(moto_url())
        session.events.register("before-parameter-build.s3", asking)
        return session

    def fetched(self):
        keys, self.calls = [key for operation, key in self.calls if operation == "GetObject"], []
        return sorted(keys)


@pytest.fixture
def prefix(monkeypatch):
    prefix = Prefix()
    session = prefix.session()
    monkeypatch.setattr(s3.boto3, "Session", lambda: session)
    prefix.put({"/a.md": CHECKOUT, "/ops/": "", "/ops/b + c.md": DISK, "/z.md": "The lift.", "-private/x.md": "No."})
    return prefix


def test_a_sync_fetches_only_new_versions_and_a_renamed_object_not_at_all(server, prefix):
    connector = Connected(server.collection(), "s3", prefix.url)
    files = files_of(connector.collection)
    assert sorted(files) == prefix.fetched() == ["/a.md", "/ops/b + c.md", "/z.md"]
    assert files["/a.md"]["source_url"] == f"{prefix.url}/a.md"
    assert (counts(connector.sync()), prefix.fetched()) == ({"unchanged": 3}, [])
    prefix.put({"/a.md": None, "/moved.md": CHECKOUT, "/z.md": "The roof.", "/ops/b + c.md": None})
    assert (counts(connector.sync()), prefix.fetched()) == ({"renamed": 1, "changed": 1, "deleted": 1}, ["/z.md"])
    assert files_of(connector.collection)["/moved.md"]["id"] == files["/a.md"]["id"]


def test_a_listing_that_gives_one_of_many_objects_loses_none(server, prefix):
    prefix.put({f"/{number}.md": f"Gauge {number}." for number in range(5)})
    connector = Connected(server.collection(), "s3", prefix.url)
    before = files_of(connector.collection)
    prefix.interfere = lambda _, params: params.update(Prefix=f"{prefix.name}/a.md")
    assert (connector.sync()["held"], files_of(connector.collection)) == (7, before)


def test_an_archived_object_fails_alone(server, prefix):
    prefix.put({"/cold.md": "Old."}, StorageClass="GLACIER")
    last = Connected(server.collection(), "s3", prefix.url).first
    assert (counts(last), last["error"]) == ({"added": 3, "failed": 1}, None)
    assert "Glacier" in last["problems"][0]["message"]


@pytest.mark.parametrize("failing", ["ContinuationToken", "IfMatch"])
def test_a_bucket_that_fails_half_way_loses_nothing(server, prefix, failing):
    def fail(_, params):
        if failing in params:
            raise EndpointConnectionError(endpoint_url="")

    connector = Connected(server.collection(), "s3", prefix.url)
    prefix.put({"/z.md": None, "/0.md": "New."})
    prefix.interfere = fail
    last = connector.sync()
    assert "nothing was deleted" in last["error"]["message"]
    assert set(files_of(connector.collection)) >= {"/a.md", "/ops/b + c.md", "/z.md"}
    prefix.interfere = lambda *_: None
    assert connector.sync()["deleted"] == 1


def test_only_the_buckets_that_the_operator_named_are_allowed(server):
    collection = server.collection()
    for body, cause in [
        ({"url": f"s3://{BUCKET}-2/"}, "CITEWELL_CONNECTOR_BUCKETS"),
        ({"url": f"s3://me:secret@{BUCKET}/"}, "password"),
        ({"url": f"s3://{BUCKET}/", "token": "secret"}, "takes none"),
    ]:
        message = refused(collection.post("/connectors", json={"type": "s3"} | body), 400)["message"]
        assert cause in message
        assert "secret" not in message
