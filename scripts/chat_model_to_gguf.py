"""Converts a SmolLM2 or SmolLM3 model on Hugging Face to the GGUF file that llama.cpp serves, without torch.

Usage: chat_model_to_gguf.py REPOSITORY OUTPUT
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes
import numpy as np
import safetensors
from huggingface_hub import snapshot_download

Json = dict[str, Any]
_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe"}
# Four bits a weight make a large model quick, and a tiny one useless.
_FOUR_BITS_FROM_WIDTH = 2048


def convert(repository: str, output: Path) -> None:
    folder = Path(
        snapshot_download(repository, allow_patterns=["config.json", "tok*.json", "*.jinja", "model*tensors"])
    )
    config, tokenizer, chat = (
        json.loads((folder / f"{name}.json").read_bytes()) for name in ("config", "tokenizer", "tokenizer_config")
    )
    unfinished = output.with_suffix(".part")
    writer = gguf.GGUFWriter(unfinished, config["model_type"])
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, tokenizer)
    writer.add_chat_template(chat.get("chat_template") or (folder / "chat_template.jinja").read_text())
    for shard in sorted(folder.glob("model*.safetensors")):
        _add_weights(writer, config, shard.read_bytes())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.replace(output)


def _describe_network(writer: gguf.GGUFWriter, config: Json) -> None:
    for name, add in {
        "hidden_size": writer.add_embedding_length,
        "intermediate_size": writer.add_feed_forward_length,
        "max_position_embeddings": writer.add_context_length,
        "num_attention_heads": writer.add_head_count,
        "num_hidden_layers": writer.add_block_count,
        "num_key_value_heads": writer.add_head_count_kv,
        "rms_norm_eps": writer.add_layer_norm_rms_eps,
        "rope_theta": writer.add_rope_freq_base,
    }.items():
        add(config[name])
    writer.add_rope_dimension_count(_head_size(config))


def _describe_tokenizer(writer: gguf.GGUFWriter, config: Json, tokenizer: Json) -> None:
    token_of = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    token_of |= {added["id"]: added["content"] for added in tokenizer["added_tokens"]}
    kinds = {added["id"]: gguf.TokenType.CONTROL for added in tokenizer["added_tokens"]}
    numbers = range(len(token_of))
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_TOKENIZERS[config["model_type"]])
    writer.add_token_list([token_of[number] for number in numbers])
    writer.add_token_types([kinds.get(number, gguf.TokenType.NORMAL) for number in numbers])
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _add_weights(writer: gguf.GGUFWriter, config: Json, stored: bytes) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in safetensors.deserialize(stored):
        weights = np.frombuffer(tensor["data"], ml_dtypes.bfloat16).astype(np.float32).reshape(tensor["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # Hugging Face rotates the two halves of a head together, and llama.cpp neighbouring rows.
            halves = np.arange(len(weights)).reshape(-1, 2, _head_size(config) // 2)
            weights = weights[halves.transpose(0, 2, 1).ravel()]
        target = names.get_name(name, try_suffixes=[".weight"])
        if weights.ndim == 1:
            writer.add_tensor(target, weights)
        else:
            is_coarse = config["hidden_size"] >= _FOUR_BITS_FROM_WIDTH and "embed" not in name
            kind = gguf.GGMLQuantizationType["Q4_0" if is_coarse else "Q8_0"]
            writer.add_tensor(target, gguf.quantize(weights, kind), raw_dtype=kind)


def _head_size(config: Json) -> int:
    return int(config["hidden_size"] // config["num_attention_heads"])


if __name__ == "__main__":
    convert(sys.argv[1], Path(sys.argv[2]))
