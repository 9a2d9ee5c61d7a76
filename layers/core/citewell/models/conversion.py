"""Turns a BERT, RoBERTa or DeBERTa model's safetensors weights into a small, fast ONNX graph, without torch.

The graph reads one text at a time. So it has no padding and no attention mask, and the scale of its 8-bit
activations, which is chosen anew for each run, never depends on another text.
"""

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

_RUNTIME_OPS = {"DynamicQuantizeMatMul", "MultiHeadAttention", "Gelu"}
# With 8-bit weights, sums of products can overflow on processors without VNNI instructions.
_WEIGHT_STEPS = 63


FAMILIES = ("bert", "roberta", "xlm-roberta", "deberta-v2")
"""The values of `model_type` that can be converted."""


def convert(source: Path, target: Path, *, quantize: bool = True) -> None:
    """A reader gives two logits for each token, a classifier one for each class, and any other a mean vector."""
    stored = load_file(source / "model.safetensors").items()
    weights = {
        re.sub(r"^(?:bert|roberta|deberta)\.", "", name): array.astype(np.float32, copy=False) for name, array in stored
    }
    config = json.loads((source / "config.json").read_bytes())
    bert = (_Deberta if config["model_type"] == "deberta-v2" else _Bert)(weights, config, quantize)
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
        mixed = self._linear(self._attend(f"{name}.attention.self", readers, states), f"{name}.attention.output.dense")
        mixed = self._add_and_normalize(mixed, readers, f"{name}.attention.output.LayerNorm")
        widened = self._op("Gelu", self._linear(mixed, f"{name}.intermediate.dense"))
        return self._add_and_normalize(self._linear(widened, f"{name}.output.dense"), mixed, f"{name}.output.LayerNorm")

    def _attend(self, name: str, readers: str, states: str) -> str:
        return self._op(
            "MultiHeadAttention",
            self._linear(readers, f"{name}.query"),
            self._linear(states, f"{name}.key"),
            self._linear(states, f"{name}.value"),
            num_heads=self._config["num_attention_heads"],
        )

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
        return self._normalize(self._op("Add", states, skip), name)

    def _normalize(self, states: str, name: str) -> str:
        scale, shift = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        return self._op("LayerNormalization", states, scale, shift, epsilon=self._config["layer_norm_eps"])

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


class _Deberta(_Bert):
    """DeBERTa-v3 (He et al., 2021). A token has no position: attention is told how far apart each two are."""

    def logits(self, pooler: str, classifier: str) -> str:
        first = self._op("Gather", self._states(self._config["num_hidden_layers"]), self._whole(0), axis=1)
        return self._exact_linear(self._op("Gelu", self._exact_linear(first, pooler)), classifier)

    def _embeddings(self) -> str:
        return self._normalize(self._words(), "embeddings.LayerNorm")

    def _attend(self, name: str, readers: str, states: str) -> str:
        heads, size = self._config["num_attention_heads"], self._config["hidden_size"]
        scale = (3 * size / heads) ** -0.5
        query, key, value = (self._linear(states, f"{name}.{part}_proj") for part in ("query", "key", "value"))
        first, end, places, reversed_places = self._distances
        table = self._weights["encoder.rel_embeddings.weight"]
        table = (table - table.mean(1, keepdims=True)) / np.sqrt(table.var(1, keepdims=True) + 1e-7)
        table = table * self._weights["encoder.LayerNorm.weight"] + self._weights["encoder.LayerNorm.bias"]

        def with_distances(tokens: str, projection: str, at: str) -> str:
            projected = (
                table @ self._weights[f"{name}.{projection}.weight"].T + self._weights[f"{name}.{projection}.bias"]
            )
            by_head = self._constant((scale * projected).T.reshape(heads, size // heads, -1))
            split = self._op(
                "Transpose", self._op("Reshape", tokens, self._whole([1, -1, heads, size // heads])), perm=[0, 2, 1, 3]
            )
            scores = self._op("MatMul", split, self._op("Slice", by_head, first, end, self._whole([2])))
            return self._op("GatherElements", scores, at, axis=3)

        from_keys = self._op("Transpose", with_distances(key, "query_proj", reversed_places), perm=[0, 1, 3, 2])
        bias = self._op("Add", with_distances(query, "key_proj", places), from_keys)
        return self._op("MultiHeadAttention", query, key, value, "", "", bias, num_heads=heads, scale=scale)

    @cached_property
    def _distances(self) -> tuple[str, str, str, str]:
        """The part of the table of distances that the text needs, and each pair's place in that part, both ways."""
        buckets, longest = self._config["position_buckets"], self._config["max_position_embeddings"] - 1
        apart, exact = np.arange(-longest, longest + 1), buckets // 2
        # Far distances share an entry, on a logarithmic scale.
        far = np.ceil(np.log(np.abs(apart).clip(min=exact) / exact) / np.log(longest / exact) * (exact - 1)) + exact
        entries = (np.where(np.abs(apart) <= exact, apart, np.sign(apart) * far) + buckets).clip(0, 2 * buckets - 1)
        count = self._op("Gather", self._op("Shape", "ids"), self._whole(1))
        positions = self._op("Range", self._whole(0), count, self._whole(1))
        pairs = self._op("Sub", self._op("Unsqueeze", positions, self._whole([1])), positions)
        places = self._op("Gather", self._whole(entries), self._op("Add", pairs, self._whole(longest)))
        first, last = (
            self._op("Reshape", self._op(end, places), self._whole([1])) for end in ("ReduceMin", "ReduceMax")
        )
        places = self._op(
            "Expand", self._op("Sub", places, first), self._whole([1, self._config["num_attention_heads"], 1, 1])
        )
        return first, self._op("Add", last, self._whole([1])), places, self._op("Transpose", places, perm=[0, 1, 3, 2])

    def _linear(self, states: str, name: str) -> str:
        """A few tokens have huge values, so each is scaled on its own. Otherwise rounding ruins the verdicts."""
        if not self._quantize:
            return self._exact_linear(states, name)
        steps, scales = _quantized_rows(self._weights[f"{name}.weight"], _WEIGHT_STEPS)
        sizes = self._op("ReduceMax", self._op("Abs", states), axes=[-1])
        scaled = self._op("Div", states, sizes)
        product = self._op("DynamicQuantizeMatMul", scaled, self._constant(steps.T), self._constant(scales))
        return self._op("Add", self._op("Mul", product, sizes), self._weight(f"{name}.bias"))

    def _whole(self, numbers: ArrayLike) -> str:
        return self._constant(np.array(numbers, np.int64))


def _quantized_rows(matrix: NDArray[Any], steps: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole numbers within ±`steps`, and the scale of each row."""
    scales = (np.abs(matrix).max(axis=1).clip(min=1e-12) / steps).astype(np.float32)
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales
