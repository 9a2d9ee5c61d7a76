"""Replies that AWS gives under load and that no emulator gives on demand."""

import time

import pytest
from botocore.stub import Stubber

from citewell.aws.blobs import S3Blobs
from citewell.aws.messaging import EventBridge
from citewell.aws.table import DynamoTable, encode
from citewell.errors import Unavailable
from citewell.store.ports import ABSENT, Add, ConditionFailed, Key, Put
from tests.aws.emulator import clients_for, moto_url

ITEM = {"pk": "p", "sk": "a", "version": 1}
TWO = [Put(ITEM, ABSENT), Put(ITEM | {"sk": "b"})]


@pytest.fixture
def stubbed(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    made = []

    def stubbed(service):
        made.append(stub := Stubber(clients_for(moto_url())(service)))
        stub.activate()
        return stub

    yield stubbed
    for stub in made:
        stub.deactivate()
        stub.assert_no_pending_responses()


@pytest.fixture
def dynamodb(stubbed):
    return stubbed("dynamodb")


@pytest.fixture
def table(dynamodb):
    return DynamoTable(dynamodb.client, "table")


def cancel(stub, *codes):
    reasons = {"CancellationReasons": [{"Code": code} for code in codes]}
    stub.add_client_error("transact_write_items", "TransactionCanceledException", modeled_fields=reasons)


def test_a_conflict_is_retried_and_is_not_a_failed_condition(dynamodb, table):
    cancel(dynamodb, "None", "TransactionConflict")
    cancel(dynamodb, "ThrottlingError", "None")
    dynamodb.add_response("transact_write_items", {})
    table.transact(TWO)
    dynamodb.add_client_error("update_item", "TransactionConflictException")
    dynamodb.add_response("update_item", {"Attributes": encode(ITEM)})
    assert table.add(Add(Key("p", "a"), {"version": 1})) == ITEM
    cancel(dynamodb, "ConditionalCheckFailed", "TransactionConflict")
    with pytest.raises(ConditionFailed):
        table.transact(TWO)


def test_lasting_conflicts_and_throttling_are_unavailable_with_a_time_to_retry(dynamodb, table):
    for _ in range(8):
        cancel(dynamodb, "TransactionConflict", "None")
    dynamodb.add_client_error("transact_write_items", "ThrottlingException", "arn:aws:iam::123456789012")
    for _ in range(2):
        with pytest.raises(Unavailable) as caught:
            table.transact(TWO)
        assert caught.value.retry_after
        assert "arn:" not in caught.value.message


@pytest.mark.parametrize(
    ("retries", "stored", "ours"), [(1, ITEM, True), (0, ITEM, False), (1, ITEM | {"x": 1}, False)]
)
def test_a_write_whose_reply_was_lost_does_not_fail_against_itself(dynamodb, table, retries, stored, ours):
    error = {"response_meta": {"RetryAttempts": retries}, "modeled_fields": {"Item": encode(stored)}}
    dynamodb.add_client_error("put_item", "ConditionalCheckFailedException", **error)
    try:
        table.transact([Put(ITEM, ABSENT)])
    except ConditionFailed:
        assert not ours
    else:
        assert ours


def test_keys_that_a_batch_read_left_out_are_asked_for_again(dynamodb, table):
    left = {"table": {"Keys": [encode({"pk": "p", "sk": "a"})], "ConsistentRead": True}}
    dynamodb.add_response("batch_get_item", {"Responses": {"table": []}, "UnprocessedKeys": left})
    dynamodb.add_response("batch_get_item", {"Responses": {"table": [encode(ITEM)]}}, {"RequestItems": left})
    assert table.get_many([Key("p", "b"), Key("p", "a")]) == [None, ITEM]


def test_only_the_entries_that_the_bus_refused_are_sent_again(stubbed):
    stub, refused = stubbed("events"), {"ErrorCode": "ThrottlingException"}
    stub.add_response("put_events", {"Entries": [{"EventId": "1"}, refused]})
    for _ in range(3):
        stub.add_response("put_events", {"Entries": [refused]})
    with pytest.raises(Unavailable, match="refused 1 "):
        EventBridge(lambda: stub.client, "bus").publish([{"number": number} for number in range(60)])


def test_a_delete_that_s3_partly_refuses_is_an_error(stubbed):
    stub = stubbed("s3")
    stub.add_response("delete_objects", {"Errors": [{"Key": "a", "Code": "InternalError"}]})
    with pytest.raises(Unavailable, match="InternalError"):
        S3Blobs(stub.client, "bucket").delete(["a", "b"])
