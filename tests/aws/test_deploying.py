"""The check that `make deploy` runs first, as a process, against a stand-in for a new account on loopback."""

import hashlib
import json
import os
import runpy
import subprocess
import sys

import pytest

from tests.aws.emulator import ROOT, resources
from tests.client.clients import Gateway

SESSION = "arn:aws:iam::123456789012:user/me"
NO_STACK = (
    "<ErrorResponse><Error><Code>ValidationError</Code><Message>Stack does not exist</Message></Error></ErrorResponse>"
)
A_STACK = (
    "<Response><DescribeStacksResult><Stacks><member><StackStatus>UPDATE_COMPLETE</StackStatus>"
    "</member></Stacks></DescribeStacksResult></Response>"
)


def refusal(status, code, message):
    return status, {"x-amzn-ErrorType": code}, json.dumps({"message": message}).encode()


def account(concurrency=1000, memory=10_240, has_stack=False):
    def reply(request):
        if "account-settings" in request.path:
            if concurrency is None:
                return refusal(403, "AccessDeniedException", "Not allowed.")
            return 200, {}, json.dumps({"AccountLimit": {"UnreservedConcurrentExecutions": concurrency}}).encode()
        if "functions" not in request.path:
            return (200, {}, A_STACK.encode()) if has_stack else (400, {}, NO_STACK.encode())
        if memory >= 3008:
            return refusal(400, "InvalidParameterValueException", "The role cannot be assumed by Lambda.")
        constraint = f"Member must have value less than or equal to {memory}"
        return refusal(400, "ValidationException", f"'MemorySize' value failed to satisfy constraint: {constraint}")

    def with_identity(request):
        if "/sts/" in request.headers["authorization"]:
            identity = f"<R><GetCallerIdentityResult><Arn>{SESSION}</Arn></GetCallerIdentityResult></R>"
            return 200, {}, identity.encode()
        return reply(request)

    return Gateway(interfere=with_identity)


@pytest.fixture
def check(tmp_path):
    """Runs the check with made-up credentials, stored as `aws login` stores them."""
    cache = tmp_path / ".aws/login/cache"
    cache.mkdir(parents=True)
    (tmp_path / ".aws/config").write_text(f"[default]\nlogin_session = {SESSION}\nregion = eu-west-1\n")
    access = dict.fromkeys(("accessKeyId", "secretAccessKey", "sessionToken"), "test")
    access |= {"accountId": "123456789012", "expiresAt": "2999-01-01T00:00:00Z"}
    token = {"accessToken": access} | dict.fromkeys(("refreshToken", "dpopKey", "clientId"), "test")
    (cache / f"{hashlib.sha256(SESSION.encode()).hexdigest()}.json").write_text(json.dumps(token))

    def check(aws):
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "AWS_EC2_METADATA_DISABLED": "true"}
        with aws:
            command = [sys.executable, ROOT / "scripts/stack.py", "check", "dev"]
            done = subprocess.run(command, env=env | {"AWS_ENDPOINT_URL": aws.url}, capture_output=True, text=True)
        assert "Traceback" not in done.stderr, done.stderr
        return done.returncode, done.stderr

    return check


def test_credentials_from_aws_login_work_and_an_ordinary_account_passes(check):
    assert check(aws := account()) == (0, "")
    assert len(aws.seen) == 4
    assert all("Credential=test/" in request.headers["authorization"] for request in aws.seen)


def test_a_new_account_is_told_what_to_raise_before_anything_is_deployed(check):
    code, said = check(account(concurrency=10, memory=512))
    assert code == 1
    for words in ("10 Lambda functions at once", "MaxActiveRuns=5", "L-B99A9384", "eu-west-1", "512 MB", "3,008 MB"):
        assert words in said


def test_an_update_and_a_quota_that_cannot_be_read_give_only_a_warning(check):
    code, said = check(account(concurrency=10, has_stack=True))
    assert (code, "MaxActiveRuns=5" in said) == (0, True)
    code, said = check(account(concurrency=None))
    assert (code, "could not be checked" in said) == (0, True)


def test_a_login_that_has_ended_is_named(check, tmp_path):
    next((tmp_path / ".aws/login/cache").iterdir()).unlink()
    code, said = check(account())
    assert (code, "aws login" in said) == (1, True)


def test_the_check_asks_for_what_the_template_and_its_overrides_do():
    needs = runpy.run_path(str(ROOT / "scripts/stack.py"))["needs"]
    largest = max(function.get("MemorySize", 0) for function in resources("AWS::Serverless::Function").values())
    assert needs({}) == (500, largest)
    assert needs({"parameter_overrides": ["A=b", "MaxActiveRuns=5"]})[0] == 5
    assert needs({"parameter_overrides": 'A="b c" MaxActiveRuns="7"'})[0] == 7
