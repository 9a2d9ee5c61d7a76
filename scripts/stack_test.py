"""Deploys the built stack to ministack, on loopback and with IAM enforced, and runs the tests against it.

python scripts/stack_test.py [PYTEST ARGUMENTS]
python scripts/stack_test.py --serve      keeps the stack up until Ctrl-C, and prints the tests' environment
"""

import os
import shlex
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import boto3

from citewell.aws.operations import DeployedStack
from citewell.settings import load_settings

ROOT = Path(__file__).resolve().parents[1]
LOG = ROOT / "build" / "ministack.log"
STACK = "citewell-dev"
WHOLE_LOG = "tests/stack/test_whole_log.py"
# The API's tests leave hundreds of collections, which the cleanup that the stack's tests call would have to compact.
SUITES = [
    ["-m", "stack", "tests/stack", "tests/store", "--ignore", WHOLE_LOG],
    # That one test makes a thousand requests, and `make test` runs it on the same code.
    ["tests/api", "-k", "not test_every_route_checks_every_kind_of_key"],
    ["-m", "stack", WHOLE_LOG],
]


def sealed_environment(url: str, scratch: str) -> dict[str, str]:
    """None of the caller's credentials or settings: nothing here can reach a real account."""
    return {name: os.environ[name] for name in ("PATH", "LANG", "LC_ALL") if name in os.environ} | {
        "HOME": scratch,
        "TMPDIR": scratch,
        "AWS_ENDPOINT_URL": url,
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "SAM_CLI_TELEMETRY": "0",
    }


def scratch_folder() -> "TemporaryDirectory[str]":
    """Each cold start unpacks some 10,000 files, which a disk can take minutes to write and delete. Memory does not."""
    parent = None
    with suppress(OSError):
        memory = os.statvfs("/dev/shm")
        if memory.f_bavail * memory.f_frsize > 10 * 2**30 and not memory.f_flag & os.ST_NOEXEC:
            parent = "/dev/shm"
    return TemporaryDirectory(prefix="citewell-stack-", dir=parent, ignore_cleanup_errors=True)


@contextmanager
def ministack(log_path: Path) -> Iterator[dict[str, str]]:
    """Gives the environment for programs that are to use it. It leaves no process and no file but its log."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = {
        "BIND_HOST": "127.0.0.1",
        "GATEWAY_PORT": str(port),
        "AUTH": "true",
        "LAMBDA_EXECUTOR": "local",
        "SFTP_ENABLED": "0",
        "IOT_MTLS_ENABLED": "0",
        # The functions inherit this. The emulator has no X-Ray daemon to send to.
        "POWERTOOLS_TRACE_DISABLED": "true",
    }
    with scratch_folder() as scratch, log_path.open("w") as log:
        environment = sealed_environment(f"http://127.0.0.1:{port}", scratch)
        program = ROOT / ".tools/ministack/bin/ministack"
        server = subprocess.Popen([program], env=environment | options, stdout=log, stderr=log, start_new_session=True)
        try:
            if not listens(port, server):
                sys.exit(f"ministack did not start. See {log_path}.")
            yield environment
        finally:
            # The functions' workers are in its process group.
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def listens(port: int, server: "subprocess.Popen[bytes]") -> bool:
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True
        time.sleep(0.2)
    return False


def deploy(environment: dict[str, str]) -> dict[str, str]:
    """Gives the environment by which the tests find the stack."""
    url = environment["AWS_ENDPOINT_URL"]
    command = [str(ROOT / ".tools/sam/bin/sam"), "deploy", "--config-env", "dev", "--no-progressbar"]
    overrides = ["--parameter-overrides", "WebhookAllowPrivate=true", "BucketRequiresTls=false"]
    overrides += ["ConnectorAllowLocal=true", "ConnectorBuckets=citewell-sources,citewell-unused"]
    done = subprocess.run([*command, *overrides], cwd=ROOT, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    session = boto3.Session(aws_access_key_id="test", aws_secret_access_key="test", region_name="us-east-1")
    stack = DeployedStack(partial(session.client, endpoint_url=url), STACK)
    stack.publish_models(load_settings())
    api = urlsplit(stack.outputs["ApiUrl"])
    return {
        # As on AWS, the API has another origin than S3, so that a client drops its key when it follows a redirect.
        "CITEWELL_TEST_URL": url.replace("127.0.0.1", "localhost") + api.path,
        "CITEWELL_TEST_HOST": f"{api.netloc.partition('.')[0]}.execute-api.localhost:{urlsplit(url).port}",
        "CITEWELL_TEST_KEY": stack.cluster_key(),
        "CITEWELL_TEST_AWS_URL": url,
        "CITEWELL_TEST_STACK": STACK,
    }


def main(arguments: list[str]) -> int:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    started = time.monotonic()
    with ministack(LOG) as environment:
        found = deploy(environment)
        print(f"Deployed in {time.monotonic() - started:.0f} s. The emulator's log is {LOG}.", flush=True)
        if arguments == ["--serve"]:
            print("export", *(f"{name}={shlex.quote(value)}" for name, value in found.items()), flush=True)
            with suppress(KeyboardInterrupt):
                signal.pause()
            return 0
        # A test may wait for several cold starts, each of which unpacks a function's layers.
        pytest = [sys.executable, "-m", "pytest", "--quiet", "-ra", "--timeout", "600", "--durations", "5"]
        suites = [arguments] if arguments else SUITES
        failures = [subprocess.call(pytest + suite, cwd=ROOT, env=os.environ | found) for suite in suites]
        return any(failures)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
