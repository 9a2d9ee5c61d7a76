"""Where local mode runs. The client, and the commands that talk to a server, run anywhere."""

import platform
import sys

from citewell.errors import CitewellError

_CLIENT_WORKS = "The commands that talk to a server at CITEWELL_URL, and the Python client, work here."


def require_supported_platform() -> None:
    """Call it before importing the server or loading a model."""
    system = str(sys.platform)
    # Parsers are held by process groups and resource limits, which Windows lacks. onnxruntime has no Intel Mac build.
    if system == "darwin" and platform.machine() != "arm64":
        found, mend = "an Intel Mac", "On Apple silicon, install an arm64 Python. Otherwise use a Linux container."
    elif system == "win32":
        found, mend = "Windows", "Install it in WSL 2."
    elif system not in ("linux", "darwin"):
        found, mend = system, "Use a Linux container."
    else:
        return
    raise CitewellError(
        f"Citewell reads and serves files on Linux, and on macOS with Apple silicon, not on {found}. {mend} "
        + _CLIENT_WORKS,
        code="unsupported_platform",
    )
