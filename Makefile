DENO := node_modules/.bin/deno
SOURCES = cli.ts mod.ts $(shell find src npm bench soak tools -name '*.ts' -not -path 'npm/dist/*' 2>/dev/null)
TESTS ?= tests
ROUNDS ?= 200

export DENO_NO_UPDATE_CHECK := 1

.PHONY: build check test test-git-install smoke demo bench soak binaries binary-offline

build: node_modules/.package-lock.json
	$(DENO) run -A npm/build.ts

# Without scripts, so that npm's `prepare` does not build as well.
node_modules/.package-lock.json: package-lock.json
	npm ci --include=dev --ignore-scripts

tests/programs/node_modules/.package-lock.json: tests/programs/package-lock.json
	npm ci --prefix tests/programs --include=dev --ignore-scripts

check: build
	$(DENO) fmt --check
	$(DENO) lint
	@echo deno check
	@$(DENO) check --quiet $(SOURCES)

test: check tests/programs/node_modules/.package-lock.json
	$(DENO) test -A --no-check --parallel $(TESTS)

# Apart from `test`, because npm fetches every dev dependency for it, twice.
test-git-install: build
	$(DENO) test -A --no-check tests/ship/git-install.ts

# The smoke test, on the program that EXECUTABLE names.
smoke: node_modules/.package-lock.json
	$(DENO) test -A --no-check tests/ship/executable.ts -- "$(EXECUTABLE)"

demo: build
	$(DENO) run -A tools/demo.ts

bench: binary-offline tests/programs/node_modules/.package-lock.json
	$(DENO) run -A bench/main.ts $(ONLY)

soak: build
	$(DENO) run -A soak/main.ts $(ROUNDS) $(SEED)

# TARGETS may name some of the five.
binaries: build
	$(DENO) run -A npm/binaries.ts $(TARGETS)

binary-offline: build
	$(DENO) run -A npm/binaries.ts offline
