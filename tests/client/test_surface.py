import subprocess
import sys

import pytest

import citewell


def test_the_public_surface_is_exactly_this():
    errors = "CitewellError Conflict Forbidden InvalidFilter InvalidRequest ModelError NotFound RateLimited TooLarge"
    errors += " Unauthorized Unavailable"
    others = "AsyncClient AsyncCollection AsyncResearch Client Collection Research"
    others += " answer_parts render_citations verify_webhook"
    assert set(citewell.__all__) == {*errors.split(), *others.split()}
    assert all(getattr(citewell, name).__name__ == name for name in citewell.__all__)
    assert all(issubclass(getattr(citewell, name), citewell.CitewellError) for name in errors.split())
    assert not hasattr(citewell, "Connection")


@pytest.mark.parametrize(
    ("statement", "also_absent"),
    [("from citewell import *", set()), ("import citewell.cli.main", {"httpx", "rich", "citewell.shapes"})],
)
def test_importing_loads_no_model_library_and_no_server(statement, also_absent):
    script = f"{statement}\nimport sys\nprint(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    heavy = {"numpy", "onnxruntime", "tokenizers", "tantivy", "openai", "fastapi", "starlette", "boto3", "mcp", "lxml"}
    assert "citewell.errors" in loaded
    assert not loaded & (heavy | also_absent)
