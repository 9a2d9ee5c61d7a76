# llama.cpp's server and small real models. Needs micromamba.
LLAMA_SERVER ?= .tools/llama/bin/llama-server
# Or SmolLM2-1.7B-Instruct or SmolLM3-3B, given the cores for them.
CHAT_MODEL ?= SmolLM2-360M-Instruct

.PHONY: test-model bench-model
test-model: .tools/SmolLM2-135M-Instruct.gguf $(LLAMA_SERVER)
	LLAMA_SERVER=$(LLAMA_SERVER) LLAMA_MODEL=$< $(BIN)/pytest -m real_model tests/models

bench-model: .tools/$(CHAT_MODEL).gguf $(LLAMA_SERVER) models
	LLAMA_SERVER=$(LLAMA_SERVER) LLAMA_MODEL=$< $(BIN)/python -m benchmarks.small_model

.tools/llama/bin/llama-server:
	micromamba create --yes --quiet --prefix $(CURDIR)/.tools/llama --channel conda-forge 'llama.cpp=*=cpu*'

.tools/%.gguf: | $(READY)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --target .tools/gguf --no-deps gguf==0.19.0
	PYTHONPATH=.tools/gguf $(BIN)/python scripts/chat_model_to_gguf.py HuggingFaceTB/$* $@
