from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from citewell.errors import ModelError, Unavailable
from citewell.work.budget import Budget
from tests.model_endpoint import Failure, Held

TEXTS = [f"report number {word}" for word in "abcdefghijkl"]


def embedder(endpoint, **settings):
    return endpoint.models("embedding", **settings).embedder


def inputs(endpoint):
    return [request.body["input"] for request in endpoint.sent("embeddings")]


def test_vectors_have_unit_length_and_the_order_of_their_texts(endpoint):
    endpoint.script(
        {"data": [{"index": 1, "embedding": [0, 2]}, {"index": 0, "embedding": [3, 4]}]}, route="embeddings"
    )
    np.testing.assert_allclose(embedder(endpoint).embed(["a", "b"], Budget()), [[0.6, 0.8], [0, 1]], rtol=1e-6)


def test_dimensions_are_sent_only_when_asked_for(endpoint):
    endpoint.refused_parameters = {"dimensions", "encoding_format"}
    assert embedder(endpoint, embedding_dimension=256).embed(TEXTS, Budget()).shape == (12, 256)
    with pytest.raises(ModelError, match="unset EMBEDDING_SEND_DIMENSIONS"):
        embedder(endpoint, embedding_dimension=8, embedding_send_dimensions=True).embed(TEXTS, Budget())


def test_a_limit_on_inputs_names_the_batch_size_which_mends_it(endpoint):
    endpoint.max_inputs = 10
    with pytest.raises(ModelError, match="EMBEDDING_BATCH_SIZE"):
        embedder(endpoint).embed(TEXTS, Budget())
    assert len(embedder(endpoint, embedding_batch_size=10).embed(TEXTS, Budget())) == 12


def test_a_rate_limit_is_waited_out_without_repeating_a_paid_call(endpoint):
    endpoint.script(None, *[Failure(429)] * 4, route="embeddings")
    assert len(embedder(endpoint, embedding_batch_size=6).embed(TEXTS, Budget(background=True))) == 12
    assert inputs(endpoint) == [TEXTS[:6]] + [TEXTS[6:]] * 5


@pytest.mark.parametrize(("background", "retry_after"), [(False, "5"), (True, "3600")])
def test_a_query_does_not_wait_out_a_rate_limit_nor_files_a_very_long_one(endpoint, background, retry_after):
    endpoint.embeddings = Failure(429, headers={"retry-after": retry_after})
    with pytest.raises(Unavailable, match="rate limit"):
        embedder(endpoint).embed(TEXTS, Budget(background=background))
    assert len(endpoint.requests) == 1


def test_while_the_endpoint_is_silent_only_one_query_waits_for_it(endpoint, monkeypatch):
    remote, back = embedder(endpoint), Held()
    endpoint.embeddings = Held()
    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr("citewell.models.remote_embedder._QUERY_SECONDS", 0.1)
        remote.embed(["first"], Budget())
    endpoint.embeddings = back
    with ThreadPoolExecutor(1) as pool:
        probe = pool.submit(remote.embed, ["second"], Budget())
        assert back.reached.wait(10)
        with pytest.raises(Unavailable, match="did not reply in time"):
            remote.embed(["third"], Budget())
        back.release()
    assert len(probe.result()) == len(remote.embed(["fourth"], Budget())) == 1
    assert ["third"] not in inputs(endpoint)


@pytest.mark.parametrize("scale", [1e300, 1e30, 1e-300])
def test_any_finite_numbers_keep_their_direction(endpoint, scale):
    endpoint.embeddings = {"data": [{"embedding": [3 * scale, -4 * scale]}, {"embedding": [0, 0]}]}
    np.testing.assert_allclose(embedder(endpoint).embed(["a", "b"], Budget()), [[0.6, -0.8], [0, 0]], rtol=1e-6)


@pytest.mark.parametrize(
    ("vectors", "names"),
    [([[1, 0]], "EMBEDDING_BATCH_SIZE"), ([[1, 0], [1, 0, 0]], "EMBEDDING_DIMENSION"), ([[], []], "0 numbers")],
)
def test_vectors_of_the_wrong_shape_are_refused(endpoint, vectors, names):
    endpoint.script({"data": [{"embedding": vector} for vector in vectors]}, route="embeddings")
    with pytest.raises(ModelError, match=names):
        embedder(endpoint).embed(["a", "b"], Budget())
