"""Runs the blocks of the README and the docs that follow a line `<!-- run -->` or `<!-- run: TEXT -->`.

A page's blocks share one shell, and each must succeed and print its TEXT. `citewell serve` is started beforehand on a
free port, and the page's URL and `export CITEWELL_API_KEY=…` get that server's values.
"""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.cli.documents import CHECKOUT_ROOT
from tests.servers import ServerProcess

BLOCK = re.compile(r"^<!-- run(?:: (.+?))? -->\n+```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SERVE = re.compile(r"^citewell serve\b.*$", re.MULTILINE)
PAGES = [CHECKOUT_ROOT / "README.md", *sorted((CHECKOUT_ROOT / "docs").glob("*.md"))]
MARKED = [page for page in PAGES if BLOCK.search(page.read_text())]
END = "-- end of block --"


def test_the_tutorial_is_among_the_pages_that_run():
    assert "tutorial.md" in [page.name for page in MARKED]


@pytest.mark.slow
@pytest.mark.parametrize("page", MARKED, ids=lambda page: page.name)
def test_the_commands_of_a_page_work(page, shell, tmp_path, request):
    blocks = BLOCK.findall(page.read_text())
    shutil.copytree(CHECKOUT_ROOT / "examples", "examples")
    script = "".join(
        f"python - <<'PYTHON'\n{code}PYTHON\necho '{END}'\n" if language == "python" else f"{code}echo '{END}'\n"
        for _, language, code in blocks
    )
    env = shell | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{shell['PATH']}", "NO_PROXY": "127.0.0.1"}
    with ExitStack() as stack:
        if SERVE.search(script):
            server = stack.enter_context(ServerProcess(tmp_path / "served", {"CITEWELL_CLUSTER_KEY": ""} | dict(shell)))
            url, key = server.api.url, re.search(r"^    (\S+)$", server.printed, re.MULTILINE)[1]
        else:
            api = request.getfixturevalue("serve")()
            url, key = api.url, api.key
            env["CITEWELL_API_KEY"] = key
        script = re.sub(r"http://(127\.0\.0\.1|localhost):8000", url, SERVE.sub("", script))
        script = re.sub(r"(?m)^(export .*CITEWELL_API_KEY=)(?!\"?\$\().*$", rf"\g<1>{key}", script)
        command = ["bash", "-e", "-o", "pipefail", "-c", script]
        done = subprocess.run(command, env=env | {"CITEWELL_URL": url}, capture_output=True, text=True, check=False)
    outputs = done.stdout.split(END)
    assert done.returncode == 0, f"{blocks[len(outputs) - 1][2]}\n{outputs[-1]}\n{done.stderr[-2000:]}"
    for (expected, _, code), output in zip(blocks, outputs[:-1], strict=True):
        assert expected in output, code
