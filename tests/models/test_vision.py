import pytest

from citewell.errors import ModelError
from citewell.models.vision import describe_image, transcribe_image
from citewell.work.budget import Budget
from tests.model_endpoint import Failure


def test_an_image_is_sent_inline_to_the_vision_model(endpoint):
    endpoint.script("A red graph.")
    assert describe_image(endpoint.models("vision").chat("vision"), "image/webp", b"abc", Budget()) == "A red graph."
    (request,) = endpoint.sent(model="vision")
    assert request.body["messages"][1]["content"][1]["image_url"] == {"url": "data:image/webp;base64,YWJj"}


@pytest.mark.parametrize(("reply", "text"), [("Invoice 7", "Invoice 7"), ("NO_TEXT.", "")])
def test_a_page_is_transcribed_and_a_blank_one_gives_no_text(endpoint, reply, text):
    endpoint.script(reply)
    assert transcribe_image(endpoint.models("vision").chat("vision"), b"\x89PNG", Budget()) == text


def test_a_model_that_cannot_see_is_named(endpoint):
    endpoint.script(Failure(400, "image input is not supported"))
    with pytest.raises(ModelError, match="VISION_MODEL must name a model that reads images"):
        transcribe_image(endpoint.models("vision").chat("vision"), b"\x89PNG", Budget())
