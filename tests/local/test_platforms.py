import subprocess
import sys

import pytest

from citewell.errors import CitewellError
from citewell.local.platforms import require_supported_platform
from tests.servers import environment

# Libraries look at `sys.platform` too, so only the check is told that this is Windows.
AS_ON_WINDOWS = """
import sys, types
sys.modules.update(resource=None, onnxruntime=None)
from citewell.local import platforms
platforms.sys = types.SimpleNamespace(platform="win32")
from citewell.cli.main import main
main()
"""


@pytest.mark.parametrize(
    ("system", "machine", "mend"),
    [("win32", "AMD64", "WSL"), ("darwin", "x86_64", "arm64 Python"), ("freebsd14", "amd64", "container")],
)
def test_another_platform_is_told_what_to_do(monkeypatch, system, machine, mend):
    with monkeypatch.context() as patch, pytest.raises(CitewellError, match=mend):
        patch.setattr("platform.machine", lambda: machine)
        patch.setattr("sys.platform", system)
        require_supported_platform()


def on_windows(*arguments, **env):
    command = [sys.executable, "-c", AS_ON_WINDOWS, *map(str, arguments)]
    return subprocess.run(command, env=environment(env), capture_output=True, text=True, timeout=60)


@pytest.mark.slow
def test_there_the_local_commands_refuse_clearly_and_the_others_work(api, tmp_path):
    (tmp_path / "a.md").write_text("The pump seized.")
    folder = ("--data-dir", tmp_path / "data")
    for command in (("serve", *folder), ("ask", "Why?", tmp_path, *folder), ("doctor",)):
        ended = on_windows(*command)
        said = " ".join((ended.stdout + ended.stderr).split())
        assert (ended.returncode, "WSL 2" in said, "Traceback" in said) == (1, True, False), said
    assert not (tmp_path / "data").exists()
    ended = on_windows("sync", tmp_path, "from/windows", CITEWELL_URL=api.url, CITEWELL_API_KEY=api.key)
    assert (ended.returncode, api.at("from/windows").paths("pump")) == (0, ["/a.md"]), ended.stderr
