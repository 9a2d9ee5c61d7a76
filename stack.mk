# The AWS stack. Its tools go into .tools, each in an environment of its own.
ENV ?= dev
SAM := PATH="$(CURDIR)/.tools/sam/bin:$$PATH" SAM_CLI_TELEMETRY=0 sam
STATELINT := .tools/statelint/node_modules/.bin/statelint
# Lambda runs Python 3.13. uv takes one from the machine, pyenv's included, or else downloads one.
VENV_313 := PYENV_VERSION=3.13 $(BIN)/uv venv --quiet --clear --python 3.13

.PHONY: build check-account deploy redrive lint-stack test-stack

build: $(READY) .tools/sam/bin/sam
	$(BIN)/python scripts/build_layers.py .tools/sam/bin/python
	$(SAM) build --no-use-container --config-env $(ENV) > build/sam-build.log 2>&1 || (cat build/sam-build.log; false)

check-account: $(READY)
	@$(BIN)/python scripts/stack.py check $(ENV)

deploy: check-account build
	$(SAM) deploy --config-env $(ENV)
	$(BIN)/python scripts/stack.py models $(ENV)
	@$(BIN)/python scripts/stack.py connect $(ENV)

redrive: $(READY)
	$(BIN)/python scripts/stack.py redrive $(ENV)

lint-stack: $(READY) $(STATELINT)
	$(BIN)/cfn-lint template.yaml
	@# statelint wants an ARN where the template substitutes one.
	mkdir -p build/workflows
	for file in layers/core/citewell/app/workflows/*.asl.json; do \
	  sed 's/$${\([A-Za-z]*\)}/arn:aws:lambda:us-east-1:123456789012:function:\1/' $$file > build/workflows/$${file##*/}; \
	done
	$(STATELINT) build/workflows/*.asl.json

test-stack: build .tools/ministack/bin/ministack
	$(BIN)/python scripts/stack_test.py $(TESTS)

.tools/sam/bin/sam: | $(READY)
	$(VENV_313) .tools/sam
	$(BIN)/uv pip install --quiet --python .tools/sam aws-sam-cli==1.170.0

.tools/ministack/bin/ministack: | $(READY)
	$(VENV_313) .tools/ministack
	$(BIN)/uv pip install --quiet --python .tools/ministack ministack==1.5.33 aws-sam-translator==1.115.0

$(STATELINT):
	npm install --silent --no-audit --no-fund --prefix .tools/statelint @wmfs/statelint@1.32.0
