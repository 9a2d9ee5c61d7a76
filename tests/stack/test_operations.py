import json
import time

import boto3
import pytest
from botocore.exceptions import ClientError

from citewell.aws.operations import DeployedStack
from citewell.aws.table import DynamoTable
from citewell.library.index.garbage import Garbage
from citewell.store.ports import Put
from tests.aws.emulator import ROOT, deployed_url
from tests.servers import ok
from tests.waiting import until

pytestmark = pytest.mark.stack


def test_the_emulator_enforces_iam(stack):
    stack.client("iam").create_user(UserName=(name := f"nobody{time.time_ns()}"))
    key = stack.client("iam").create_access_key(UserName=name)["AccessKey"]
    session = boto3.Session(key["AccessKeyId"], key["SecretAccessKey"], region_name="us-east-1")
    with pytest.raises(ClientError, match="AccessDenied"):
        session.client("dynamodb", endpoint_url=deployed_url()).scan(TableName=stack.outputs["Table"])


def test_the_sweep_finds_overdue_work_through_the_index(stack):
    table, at = DynamoTable(stack.client("dynamodb"), stack.outputs["Table"]), {"Bucket": stack.outputs["Bucket"]}
    stack.client("s3").put_object(Key="library/swept/blob", Body=b"x", **at)
    garbage = Garbage(blobs=("library/swept/blob",), due_at=time.time() - 1)
    table.transact([garbage.put()])
    stack.invoke("CleanupFunction", {"schedule": "sweep"})
    assert table.get(garbage.key) is None
    assert stack.client("s3").list_objects_v2(Prefix="library/swept/", **at)["KeyCount"] == 0


def test_redrive_empties_the_dead_letter_queues_and_keeps_what_fails_again(stack: DeployedStack):
    streams, sqs = stack.client("dynamodbstreams"), stack.client("sqs")
    DynamoTable(stack.client("dynamodb"), stack.outputs["Table"]).transact([Put({"pk": "redrive", "sk": "redrive"})])
    arn = stack.client("dynamodb").describe_table(TableName=stack.outputs["Table"])["Table"]["LatestStreamArn"]
    shard = streams.describe_stream(StreamArn=arn)["StreamDescription"]["Shards"][0]["ShardId"]
    start = streams.get_shard_iterator(StreamArn=arn, ShardId=shard, ShardIteratorType="TRIM_HORIZON")["ShardIterator"]
    numbers = [
        record["dynamodb"]["SequenceNumber"] for record in streams.get_records(ShardIterator=start, Limit=40)["Records"]
    ]
    batch = {"streamArn": arn, "shardId": shard, "startSequenceNumber": numbers[0], "endSequenceNumber": numbers[-1]}
    nudge = json.loads((ROOT / "events" / "webhook_fan_out.json").read_text())
    letters = {
        "RelayDeadLetters": [{"DDBStreamBatchInfo": batch}],
        "EventDeadLetters": [
            nudge,
            {"requestPayload": {"schedule": "sweep"}},
            {"requestPayload": {"schedule": "none"}},
        ],
        "WebhookDeadLetters": [{"webhook": "whk_gone"}],
    }
    for queue, messages in letters.items():
        for message in messages:
            sqs.send_message(QueueUrl=stack.resources[queue], MessageBody=json.dumps(message))
    assert stack.redrive() == {"RelayDeadLetters": (1, 0), "EventDeadLetters": (2, 1), "WebhookDeadLetters": (1, 0)}
    [kept] = sqs.receive_message(QueueUrl=stack.resources["EventDeadLetters"])["Messages"]
    assert json.loads(kept["Body"]) == letters["EventDeadLetters"][-1]
    sqs.delete_message(QueueUrl=stack.resources["EventDeadLetters"], ReceiptHandle=kept["ReceiptHandle"])


def test_a_file_larger_than_a_request_goes_in_and_out_through_signed_urls(api):
    collection = api.collection()
    data = b"<p>The pool ran dry.</p><!--" + b"x" * 7_000_000 + b"-->"
    upload = ok(collection.post("/uploads", json={"path": "/large.html", "size": len(data)}))
    assert "X-Amz-Signature" in upload["upload_url"]
    api.http.put(upload["upload_url"], content=data).raise_for_status()
    file = ok(collection.post(f"/uploads/{upload['id']}:finish"), 202)
    until(lambda: collection.file(file["id"])["status"] == "ready")
    redirect = collection.get(f"/files/{file['id']}/content", follow_redirects=False)
    assert api.http.get(redirect.headers["location"]).content == data
