"""The code of an earlier release, which several benchmarks have as their baseline. It needs git."""

import io
import os
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]
RELEASED, FIRST_RELEASE = "e1eeffb", "3f4391b"


@contextmanager
def released_source(commit: str = RELEASED) -> Iterator[Path]:
    archive = subprocess.check_output(["git", "archive", commit, "layers/core"], cwd=ROOT)
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(scratch, filter="data")
        yield Path(scratch)


def environment_for(source: Path) -> dict[str, str]:
    """In which `import citewell` finds the code under `source`."""
    return os.environ | {"PYTHONPATH": str(source / "layers" / "core")}
