"""What an operator does to a deployed stack from outside it."""

import json
import logging
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import Any

from botocore.config import Config
from botocore.exceptions import ClientError

from citewell.aws.blobs import S3Blobs
from citewell.aws.clients import code_of
from citewell.models.download import all_models, publish
from citewell.settings import Settings

log = logging.getLogger(__name__)

_PATIENT = Config(read_timeout=910)
_HIDDEN_SECONDS = 1800


class NotRedriven(Exception):
    pass


class DeployedStack:
    def __init__(self, make_client: Callable[..., Any], name: str) -> None:
        self.client = cache(lambda service: make_client(service, config=_PATIENT))
        self.name = name

    @cached_property
    def outputs(self) -> dict[str, str]:
        [stack] = self.client("cloudformation").describe_stacks(StackName=self.name)["Stacks"]
        return {output["OutputKey"]: output["OutputValue"] for output in stack["Outputs"]}

    @cached_property
    def resources(self) -> dict[str, str]:
        pages = self.client("cloudformation").get_paginator("list_stack_resources").paginate(StackName=self.name)
        found = (resource for page in pages for resource in page["StackResourceSummaries"])
        return {resource["LogicalResourceId"]: resource["PhysicalResourceId"] for resource in found}

    def exists(self) -> bool:
        """Whether a first deployment has succeeded."""
        try:
            [stack] = self.client("cloudformation").describe_stacks(StackName=self.name)["Stacks"]
        except ClientError as error:
            if code_of(error) == "ValidationError":
                return False
            raise
        return bool(stack["StackStatus"].startswith(("CREATE_COMPLETE", "UPDATE_", "IMPORT_")))

    def publish_models(self, settings: Settings) -> None:
        blobs = S3Blobs(self.client("s3"), self.resources["Bucket"])
        for name in all_models(settings):
            publish(name, settings.model_dir, blobs)

    def cluster_key(self) -> str:
        secret = self.client("secretsmanager").get_secret_value(SecretId=self.outputs["ClusterKeySecret"])
        return str(secret["SecretString"])

    def invoke(self, function: str, event: object) -> Any:
        reply = self.client("lambda").invoke(FunctionName=self.resources[function], Payload=json.dumps(event))
        result = json.loads(reply["Payload"].read() or "null")
        if reply.get("FunctionError"):
            raise NotRedriven(f"{function} failed: {result.get('errorMessage')}")
        return result

    def redrive(self) -> dict[str, tuple[int, int]]:
        """For each dead-letter queue, how many messages went through, and how many failed again and stay in it."""
        ways = {"RelayDeadLetters": self._relay, "EventDeadLetters": self._event, "WebhookDeadLetters": self._wake}
        return {queue: self._empty(self.resources[queue], way) for queue, way in ways.items()}

    def _empty(self, url: str, send: Callable[[Any], None]) -> tuple[int, int]:
        sqs, sent, failed = self.client("sqs"), 0, []
        options = {"QueueUrl": url, "WaitTimeSeconds": 1, "VisibilityTimeout": _HIDDEN_SECONDS}
        while messages := sqs.receive_message(**options).get("Messages"):
            receipt = {"QueueUrl": url, "ReceiptHandle": messages[0]["ReceiptHandle"]}
            try:
                send(json.loads(messages[0]["Body"]))
            except (NotRedriven, ClientError) as error:
                log.warning("%s", error)
                failed.append(receipt)
            else:
                sqs.delete_message(**receipt)
                sent += 1
        for receipt in failed:
            sqs.change_message_visibility(VisibilityTimeout=0, **receipt)
        return sent, len(failed)

    def _wake(self, message: Any) -> None:
        self.client("sqs").send_message(QueueUrl=self.resources["WebhookQueue"], MessageBody=json.dumps(message))

    def _event(self, message: Any) -> None:
        # Lambda wraps the event that it gave up on. EventBridge leaves it as it is.
        event = message.get("requestPayload", message)
        self.invoke("WebhookFanOutFunction" if event.get("source") == "citewell" else "CleanupFunction", event)

    def _relay(self, message: Any) -> None:
        for records in self._stream_records(message["DDBStreamBatchInfo"]):
            if self.invoke("RelayFunction", {"Records": records})["batchItemFailures"]:
                raise NotRedriven("The relay refused a change again. Its log says why.")

    def _stream_records(self, batch: dict[str, Any]) -> Iterator[list[Any]]:
        """The message holds only where the batch lies in the stream, which keeps it for 24 hours."""
        streams, last = self.client("dynamodbstreams"), int(batch["endSequenceNumber"])
        position = streams.get_shard_iterator(
            StreamArn=batch["streamArn"],
            ShardId=batch["shardId"],
            ShardIteratorType="AT_SEQUENCE_NUMBER",
            SequenceNumber=batch["startSequenceNumber"],
        )["ShardIterator"]
        empty_pages = 0
        # A page may be empty although records follow.
        while position and empty_pages < 100:
            page = streams.get_records(ShardIterator=position, Limit=250)
            changes = [record["dynamodb"] for record in page["Records"]]
            wanted = [change for change in changes if int(change["SequenceNumber"]) <= last]
            if wanted:
                yield [{"dynamodb": change | {"ApproximateCreationDateTime": None}} for change in wanted]
            if changes and int(changes[-1]["SequenceNumber"]) >= last:
                return
            position, empty_pages = page.get("NextShardIterator"), 0 if changes else empty_pages + 1
        raise NotRedriven("The stream no longer holds these changes.")
