DENO := node_modules/.bin/deno
SOURCES = cli.ts $(wildcard mod.ts) $(shell find src npm bench tools -name '*.ts' -not -path 'npm/dist/*' 2>/dev/null)
TESTS ?= tests

export DENO_NO_UPDATE_CHECK := 1

.PHONY: build check test demo bench

build: node_modules/.package-lock.json
	$(DENO) run -A npm/build.ts

node_modules/.package-lock.json: package-lock.json
	npm ci --include=dev --ignore-scripts

check: build
	$(DENO) fmt --check
	$(DENO) lint
	@echo deno check
	@$(DENO) check --quiet $(SOURCES)

test: check
	$(DENO) test -A --no-check --parallel $(TESTS)

demo: build
	$(DENO) run -A tools/demo.ts

bench: build
	$(DENO) run -A bench/main.ts $(ONLY)
