"""Starts our own code in another process, which has an interpreter, and so a core, to itself."""

import json
import sys


def command_for(module: str, *arguments: object) -> list[str]:
    """Calls the module's `main` with this process's import path. The arguments start at `sys.argv[2]`."""
    start = f"import json, sys; sys.path[:] = json.loads(sys.argv[1]); from {module} import main; main()"
    return [sys.executable, "-P", "-c", start, json.dumps(list(map(str, sys.path))), *map(str, arguments)]
