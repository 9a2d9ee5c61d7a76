import json
import os
import socket
import subprocess
import sys

from tests.aws.emulator import ROOT

INVOKE = """
import json, logging, types
from citewell.aws.telemetry import observed
from citewell.aws.triggers import run_task

def work(payload):
    logging.getLogger("citewell.research.runs.stages").warning("From a module's own logger.")
    return {"answer": "document text"}

context = types.SimpleNamespace(function_name="f", memory_limit_in_mb=1, invoked_function_arn="a", aws_request_id="1")
handler = observed(lambda event, _: run_task(types.SimpleNamespace(run_task=work), event))
handler(json.load(open("events/research_stage.json")), context)
"""


def test_a_tasks_trace_and_every_log_line_carry_its_run_id_and_no_text():
    with socket.socket(type=socket.SOCK_DGRAM) as daemon:
        daemon.bind(("127.0.0.1", 0))
        daemon.settimeout(30)
        as_on_lambda = {
            "LAMBDA_TASK_ROOT": str(ROOT),
            "_X_AMZN_TRACE_ID": "Root=1-5759e988-bd862e3fe1be46a994272793;Parent=53995c3f42cd8ad8;Sampled=1",
            "AWS_XRAY_DAEMON_ADDRESS": f"127.0.0.1:{daemon.getsockname()[1]}",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        command = [sys.executable, "-c", INVOKE]
        printed = subprocess.check_output(command, cwd=ROOT, env=os.environ | as_on_lambda, text=True)
        trace = daemon.recv(65536).decode().partition("\n")[2]
    run_id, lines = "rsr_01J8Z3K4N5P6Q7R8S9T0V1W2X3", [json.loads(line) for line in printed.splitlines()]
    assert json.loads(trace)["annotations"]["run_id"] == run_id
    assert [(line["run_id"], line["xray_trace_id"]) for line in lines] == [(run_id, json.loads(trace)["trace_id"])] * 2
    assert "document text" not in trace + printed
