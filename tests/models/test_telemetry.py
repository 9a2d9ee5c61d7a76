"""No library reports to its maker."""

import os
import subprocess
import sys

import pytest

# It stops at the library's import, so that even a failing test sends nothing.
AT_IMPORT = """
import os, sys
def watch(event, arguments):
    if event == "import" and arguments[0] == sys.argv[1]:
        print(os.environ[sys.argv[2]], flush=True)
        os._exit(0)
sys.addaudithook(watch)
"""


@pytest.mark.parametrize(
    ("library", "switch", "use"),
    [
        ("onnxruntime", "ORT_DISABLE_TELEMETRY", "import citewell.models.encoder"),
        ("huggingface_hub", "HF_HUB_DISABLE_TELEMETRY", "import citewell.models.download, huggingface_hub"),
    ],
)
def test_telemetry_is_off_before_the_library_loads(library, switch, use):
    command = [sys.executable, "-c", AT_IMPORT + use, library, switch]
    assert subprocess.check_output(command, env=os.environ | {switch: "0"}, text=True) == "1\n"
