# The console's development tools, from npm. The console itself needs none.
CONSOLE_TOOLS := .tools/console/node_modules
PRETTIER := $(CONSOLE_TOOLS)/.bin/prettier --print-width 120 --log-level warn "layers/core/citewell/console/**/*.{js,css,html}"

.PHONY: lint-console format-console

# Without npm, the accessibility tests skip.
test test-slow: $(if $(shell command -v npm),$(CONSOLE_TOOLS))

lint-console: $(CONSOLE_TOOLS)
	$(PRETTIER) --check

format-console: $(CONSOLE_TOOLS)
	$(PRETTIER) --write

$(CONSOLE_TOOLS):
	npm install --silent --no-audit --no-fund --prefix .tools/console axe-core@4.14.1 prettier@3.10.3
