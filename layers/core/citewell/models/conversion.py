"""Turns a BERT or RoBERTa model's safetensors weights into a small, fast ONNX graph, without torch.

The graph reads one text at a time. So it has no padding and no attention mask, and the scale of its 8-bit
activations, which is chosen anew for each run, never depends on another text.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

_RUNTIME_OPS = {"DynamicQuantizeMatMul", "MultiHeadAttention", "Gelu"}
# With 8-bit weights, sums of products can overflow on processors without VNNI instructions.
_WEIGHT_STEPS = 63


FAMILIES = ("bert", "roberta", "xlm-roberta")
"""The values of `model_type` that can be converted."""


def convert(source: Path, target: Path, *, quantize: bool = True) -> None:
    """A reader gives two logits for each token, a classifier one for each class, and any other a mean vector."""
    stored = load_file(source / "model.safetensors").items()
    weights = {
        name.removeprefix("bert.").removeprefix("roberta."): array.astype(np.float32, copy=False)
        for name, array in stored
    }
    config = json.loads((source / "config.json").read_bytes())
    bert = _Bert(weights, config, quantize)
    if "qa_outputs.weight" in weights:
        model = bert.model(bert.token_logits(), [1, "tokens", 2])
    elif "classifier.weight" in weights:
        model = bert.model(bert.logits("pooler.dense", "classifier"), [1, "classes"])
    elif "classifier.out_proj.weight" in weights:
        model = bert.model(bert.logits("classifier.dense", "classifier.out_proj"), [1, "classes"])
    else:
        model = bert.model(bert.mean(), [1, config["hidden_size"]])
    onnx.save(model, target)


class _Bert:
    """Each method adds nodes to the graph and returns the name of their result."""

    def __init__(self, weights: dict[str, NDArray[Any]], config: dict[str, Any], quantize: bool) -> None:
        self._weights = weights
        self._config = config
        self._quantize = quantize
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def mean(self) -> str:
        return self._op("ReduceMean", self._states(self._config["num_hidden_layers"]), axes=[1], keepdims=0)

    def token_logits(self) -> str:
        return self._exact_linear(self._states(self._config["num_hidden_layers"]), "qa_outputs")

    def logits(self, pooler: str, classifier: str) -> str:
        last = self._config["num_hidden_layers"] - 1
        states = self._states(last)
        # The classifier reads only the first token, so the last layer computes no other.
        first = self._op("Gather", states, self._constant(np.array([0], np.int64)), axis=1)
        pooled = self._op("Tanh", self._exact_linear(self._layer(last, first, states), pooler))
        return self._op("Flatten", self._exact_linear(pooled, classifier))

    def model(self, result: str, shape: list[int | str]) -> onnx.ModelProto:
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in ("ids", "types")]
        output = helper.make_tensor_value_info(result, TensorProto.FLOAT, shape)
        graph = helper.make_graph(self._nodes, "bert", inputs, [output], self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def _states(self, layers: int) -> str:
        states = self._embeddings()
        for number in range(layers):
            states = self._layer(number, states, states)
        return states

    def _embeddings(self) -> str:
        zero, one = (self._constant(np.array(number, np.int64)) for number in (0, 1))
        positions = self._op("Range", zero, self._op("Gather", self._op("Shape", "ids"), one), one)
        # RoBERTa counts positions from after its padding token's id.
        skipped = 0 if self._config["model_type"] == "bert" else self._config["pad_token_id"] + 1
        by_position = self._constant(self._weights["embeddings.position_embeddings.weight"][skipped:])
        places = self._op(
            "Add",
            self._op("Gather", self._weight("embeddings.token_type_embeddings.weight"), "types"),
            self._op("Gather", by_position, positions),
        )
        return self._add_and_normalize(self._words(), places, "embeddings.LayerNorm")

    def _words(self) -> str:
        table = self._weights["embeddings.word_embeddings.weight"]
        if not self._quantize:
            return self._op("Gather", self._constant(table), "ids")
        steps, scales = _quantized_rows(table, 127)
        rows = self._op("Cast", self._op("Gather", self._constant(steps), "ids"), to=TensorProto.FLOAT)
        return self._op("Mul", rows, self._op("Gather", self._constant(scales[:, None]), "ids"))

    def _layer(self, number: int, readers: str, states: str) -> str:
        """New states for the tokens in `readers`, which attend to all of `states`."""
        name = f"encoder.layer.{number}"
        attended = self._op(
            "MultiHeadAttention",
            self._linear(readers, f"{name}.attention.self.query"),
            self._linear(states, f"{name}.attention.self.key"),
            self._linear(states, f"{name}.attention.self.value"),
            num_heads=self._config["num_attention_heads"],
        )
        mixed = self._linear(attended, f"{name}.attention.output.dense")
        mixed = self._add_and_normalize(mixed, readers, f"{name}.attention.output.LayerNorm")
        widened = self._op("Gelu", self._linear(mixed, f"{name}.intermediate.dense"))
        return self._add_and_normalize(self._linear(widened, f"{name}.output.dense"), mixed, f"{name}.output.LayerNorm")

    def _linear(self, states: str, name: str) -> str:
        if not self._quantize:
            return self._exact_linear(states, name)
        steps, scales = _quantized_rows(self._weights[f"{name}.weight"], _WEIGHT_STEPS)
        weight, no_zero_point = self._constant(steps.T), ""
        bias = self._weight(f"{name}.bias")
        return self._op("DynamicQuantizeMatMul", states, weight, self._constant(scales), no_zero_point, bias)

    def _exact_linear(self, states: str, name: str) -> str:
        product = self._op("MatMul", states, self._constant(self._weights[f"{name}.weight"].T))
        return self._op("Add", product, self._weight(f"{name}.bias"))

    def _add_and_normalize(self, states: str, skip: str, name: str) -> str:
        scale, shift = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        added = self._op("Add", states, skip)
        return self._op("LayerNormalization", added, scale, shift, epsilon=self._config["layer_norm_eps"])

    def _weight(self, name: str) -> str:
        return self._constant(self._weights[name])

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        result = f"{kind}{len(self._nodes)}"
        domain = "com.microsoft" if kind in _RUNTIME_OPS else ""
        self._nodes.append(helper.make_node(kind, inputs, [result], domain=domain, **attributes))
        return result


def _quantized_rows(matrix: NDArray[Any], steps: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole numbers within ±`steps`, and the scale of each row."""
    scales = (np.abs(matrix).max(axis=1).clip(min=1e-12) / steps).astype(np.float32)
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales
