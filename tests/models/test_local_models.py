import os
import socket
import subprocess
import sys

import numpy as np
import pytest

from citewell.errors import Unavailable
from citewell.models.download import GRAPH, RERANKER, TOKENIZER, fetch, fetch_all
from citewell.models.reranker import Reranker
from citewell.work.budget import Budget


def python(code, **env):
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | env, capture_output=True, text=True, check=False
    )


def test_a_vector_does_not_depend_on_the_texts_beside_it(models):
    texts = ["The pump leaked.", "word " * 2000, "", "Water escaped from the pump.", "Lunch is at noon."]
    vectors = models.embedder.embed(texts, Budget())
    assert np.array_equal(vectors[0], models.embedder.embed(texts[:1], Budget())[0])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[3] > 0.6 > 0.2 > vectors[0] @ vectors[4]


def test_the_converted_reranker_tells_an_answer_from_its_topic(models):
    texts = ["Berlin has 3.5 million inhabitants.", "Berlin is known for its museums.", "Cats sleep a lot."]
    answer, topic, unrelated = models.reranker.score("How many people live in Berlin?", texts, Budget())
    assert answer > 5 > 0 > topic > unrelated


def test_models_that_are_present_load_without_the_libraries_for_downloads_or_endpoints(models):
    fetch_all(models.settings)
    assert {path.name for path in fetch(RERANKER, models.settings.model_dir).iterdir()} >= {GRAPH, TOKENIZER}
    result = python(
        "import sys; sys.modules.update(dict.fromkeys(['huggingface_hub', 'onnx', 'safetensors', 'filelock']))\n"
        "sys.modules['openai'] = None; import citewell.research.runs.stages, citewell.research.answers.writing\n"
        "from citewell.models.catalog import Models, Settings\n"
        "models = Models(Settings()); models.embedder, models.reranker"
    )
    assert result.returncode == 0, result.stderr


def test_a_failed_download_names_the_model_and_the_mend(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = python(
            "from citewell.models.catalog import Models, Settings; Models(Settings()).reranker",
            CITEWELL_MODEL_DIR=str(tmp_path),
            HF_ENDPOINT=f"http://127.0.0.1:{deaf.getsockname()[1]}",
            HF_HOME=str(tmp_path / ".hub"),
            HF_HUB_OFFLINE="1",
        )
    message = result.stderr.splitlines()[-1]
    assert message.startswith(f"citewell.errors.Unavailable: The model {RERANKER}")
    assert "CITEWELL_MODEL_DIR" in message
    assert not list(tmp_path.glob("[!.]*"))


def test_a_damaged_model_says_how_to_get_it_again(tmp_path, models):
    folder = tmp_path / fetch(RERANKER, models.settings.model_dir).name
    folder.mkdir()
    for name in (GRAPH, TOKENIZER):
        (folder / name).write_text("torn")
    with pytest.raises(Unavailable, match="Delete that folder"):
        Reranker(folder)


@pytest.mark.slow
def test_the_multilingual_embedder_matches_meaning_across_languages(models):
    embedder = models.multilingual_embedder
    texts = ["The server ran out of memory.", "服务器内存不足。", "Das Mittagessen kostet fünf Euro."]
    english, chinese, unrelated = embedder.embed(texts, Budget())
    assert english @ chinese > 0.6 > 0.3 > english @ unrelated
