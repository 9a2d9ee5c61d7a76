import json
import shutil

import onnx
import pytest

from citewell.errors import Unavailable
from citewell.local.blobs import FolderBlobs
from citewell.models.catalog import Models
from citewell.models.download import GRAPH, fetch, fetch_published, publish
from citewell.models.entailment import Entailment
from citewell.settings import Settings
from citewell.work.budget import Budget

MODELS = Models(Settings())
DISK = [("The disk filled up.", "The disk was full."), ("The disk filled up.", "The disk was empty.")]


def best(question, text):
    [span] = MODELS.reader.read([(question, text)], Budget())[0].spans()
    return text[span.start : span.end], span.margin


def test_the_reader_points_at_exact_offsets_after_emoji_accents_and_markup():
    words, margin = best("Who fixed the pump?", "😀 Le cafe\u0301 <s>\r\nThe pump was fixed by  José Ñúñez on 3 March.")
    assert (words, margin > 5) == ("José Ñúñez", True)


def test_the_reader_prefers_no_answer_to_a_near_miss():
    assert best("What did the repair cost?", "The pump was fixed by Ada on 3 March.")[1] < 0
    assert MODELS.reader.read([("Who?", "")], Budget())[0].spans() == []


def test_the_reader_reaches_the_end_of_a_text_longer_than_its_window():
    text = "The hall has a wooden floor and tall windows. " * 60 + "The pump was fixed on 3 March 2021."
    assert best("When was the pump fixed?", text)[0] == "3 March 2021"


def test_entailment_tells_a_paraphrase_from_its_opposite():
    same, opposite = MODELS.entailment.infer(DISK, Budget())
    assert min(same.follows, opposite.contradicts) > 0.9


def test_the_classifier_knows_a_topic_in_other_words_at_either_end_of_a_long_text():
    mouse, padding = "We saw a mouse run across the kitchen. ", "The hall has a wooden floor and tall windows. " * 15
    pairs = [(text, "This text is related to rodents.") for text in (mouse, mouse + padding, padding + mouse, padding)]
    assert [one.follows > 0.2 for one in MODELS.classifier.infer(pairs, Budget())] == [True, True, True, False]


def test_a_folder_with_a_ready_onnx_file_is_used_with_its_own_inputs_and_labels(tmp_path):
    shutil.copytree(fetch(MODELS.settings.entailment_model, MODELS.settings.model_dir), tmp_path, dirs_exist_ok=True)
    model, exported = onnx.load(tmp_path / GRAPH), {"ids": "input_ids", "types": "token_type_ids"}
    for wanted in model.graph.input:
        wanted.name = exported[wanted.name]
    for node in model.graph.node:
        node.input[:] = [exported.get(name, name) for name in node.input]
    onnx.save(model, tmp_path / GRAPH)
    (tmp_path / "config.json").write_text(json.dumps({"id2label": {"0": "ENTAILMENT", "1": "CONTRADICTION"}}))
    assert Models(Settings(entailment_model=str(tmp_path))).entailment.infer(DISK, Budget())[0].contradicts > 0.9


def test_a_function_gets_a_large_model_from_the_bucket(tmp_path):
    name, blobs = MODELS.settings.entailment_model, FolderBlobs(tmp_path / "blobs")
    with pytest.raises(Unavailable, match="make deploy"):
        fetch_published(name, tmp_path / "cache", blobs)
    publish(name, MODELS.settings.model_dir, blobs)
    assert Entailment(fetch_published(name, tmp_path / "cache", blobs)).infer(DISK, Budget())[0].follows > 0.9
