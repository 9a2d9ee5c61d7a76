"""A connector and a watch, through the gateway, the stream, the timer and the functions' own roles."""

import pytest

from tests.connectors.sources import Connected, Repository, counts, files_of, needs_git
from tests.servers import ok, refused
from tests.watches.watching import Watching, printer

pytestmark = pytest.mark.stack

SOURCES = "citewell-sources"
"""The deployment names it in ConnectorBuckets."""


@needs_git
def test_a_push_reaches_a_watchs_webhook_and_erasing_and_deleting_reach_its_traces(
    stack, api, receiver, log_lines, tmp_path
):
    token, collection = "tok-5f4dcc3b5aa7", api.collection()
    with Repository(tmp_path, {"alpha.md": printer("alpha")["/alpha.md"]}, token) as repository:
        connector = Connected(collection, "git", repository.url, token=token, every_seconds=None)
        assert (counts(connector.first), connector.first["error"]) == ({"added": 1}, None)
        watch = Watching(collection, receiver, settle_seconds=1)
        repository.commit({"beta.md": printer("beta")["/beta.md"]})
        assert counts(connector.sync()) == {"added": 1, "unchanged": 1}
    assert watch.change() == (["/beta.md"], [])
    assert log_lines(token) == []

    ok(collection.delete(watch.route))
    erased = ok(collection.delete(f"/files/{files_of(collection)['/beta.md']['id']}", params={"erase": "true"}))
    assert api.task(erased["id"])["status"] == "completed"
    deliveries = f"/webhooks/{watch.webhook['id']}/deliveries"
    [delivery] = ok(api.get(deliveries))["items"]
    assert "jammed" not in api.get(f"{deliveries}/{delivery['id']}").text
    ok(api.delete(f"/webhooks/{watch.webhook['id']}"))

    assert api.task(ok(collection.delete())["id"])["status"] == "completed"
    query = {"KeyConditionExpression": "pk = :pk", "ExpressionAttributeValues": {":pk": {"S": "tokens"}}}
    assert stack.client("dynamodb").query(TableName=stack.outputs["Table"], **query)["Items"] == []


def test_the_connector_function_reads_the_named_bucket_and_its_role_no_other(stack, api, reconfigured):
    collection, s3 = api.collection(), stack.client("s3")
    for bucket in (SOURCES, "citewell-other"):
        s3.create_bucket(Bucket=bucket)
        s3.put_object(Bucket=bucket, Key="docs/a.md", Body=b"The lift was serviced.")
    connector = Connected(collection, "s3", f"s3://{SOURCES}/docs", every_seconds=None)
    assert (counts(connector.first), connector.first["error"]) == ({"added": 1}, None)
    refused(collection.patch(connector.route, json={"url": "s3://citewell-other/docs"}), 400)
    setting = {"CITEWELL_CONNECTOR_BUCKETS": "citewell-other"}
    with reconfigured("AdminApiFunction", **setting), reconfigured("ConnectorFunction", **setting):
        assert "denies access" in connector.patch(url="s3://citewell-other/docs")["error"]["message"]
