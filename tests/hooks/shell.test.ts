import assert from "node:assert/strict";
import fc from "fast-check";
import { kindOf } from "../../src/host/hooks/shell/duration.ts";
import { readShellCall } from "../../src/host/hooks/shell/mod.ts";

const lines = (text: string) => text.trim().split("\n").map((line) => line.trim());

Deno.test("inspections, background work, servers and our own commands are not long work", () => {
  const commands = lines(`
    ls -la && cat a | grep 'make; npm test' | head -5
    cd src; rg -n "x" . || true
    git -C repo --no-pager log -3
    git stash list
    /usr/bin/env LC_ALL=C sort file
    sleep 5
    rm -f a; cp a b; mkdir -p c
    find . -name '*.ts' -exec wc -l {} +
    git ls-files | xargs -n 1 wc -l
    ls | while read f; do echo "$f"; done
    for f in *; do wc "$f"; done
    [[ -f x ]] && echo "$(date)"
    bash -lc 'git status'
    cargo build --help
    command -v make
    make &
    (cd a && make) > log 2>&1 &
    tail -f log
    npm run dev
    python3 -m http.server
    ssh host make
    ultracode-for-codex process start -- make
    npx -y ultracode-for-codex@latest process status
    git add -A && git switch -c topic; git stash
    node -v; python3 -c 'print(1)'; python3 -m pip list; uv pip list
    du -sh .; rm -rf target; docker compose ps
    source .venv/bin/activate
    X=1`);
  for (const command of [...commands, "cat <<'E'\nmake\nE", ""]) {
    assert.equal(readShellCall(command)?.doubtful?.length, 0, command);
  }
});

Deno.test("anything else may be, wherever in the command it hides", () => {
  const commands = lines(`
    make
    ls && npm test
    echo $(cargo build)
    cat <(make)
    make | tail
    make; sleep 1 &
    make & wait
    make 2>&1
    echo '&' && make
    env CI=1 timeout 600 pytest
    bash -c "ls; make"
    ./configure -h x
    psql -h db -f load.sql
    npm test -- --help
    npm run build
    vite build
    git clone url
    git bisect run make
    pytest -v
    node script.js -e
    python3 -m pytest
    uv pip install x
    sleep 60
    sleep 1m
    until test -e done; do sleep 1; done
    find . -exec make {} +
    ls | xargs xz
    echo ultracode-for-codex; make
    constructor`);
  for (const command of commands) assert.ok(readShellCall(command)?.doubtful?.length, command);
});

Deno.test("only a real call of the product launches or probes", () => {
  const probe = (id?: string, more = {}) => [{ kind: "probe", id, waits: false, consumes: false, ...more }];
  const cases: [string, unknown][] = [
    ["cd a && X=1 /opt/bin/ultracode-for-codex process start -- make --help", [{ kind: "launch" }]],
    ["npm exec -- ultracode-for-codex process rerun job-abc", [{ kind: "launch" }]],
    ["node node_modules/ultracode-for-codex/npm/dist/cli.js run a.js", [{ kind: "launch" }]],
    ["ultracode-for-codex review --detach", [{ kind: "launch" }]],
    ["ultracode-for-codex run --validate a.js", []],
    ["echo ultracode-for-codex process start", []],
    ["ultracode-for-codex process cancel job-abc", []],
    ["ultracode-for-codex process tail", probe()],
    ["ultracode-for-codex process status --wait 'job-abc'", probe("job-abc", { waits: true })],
    ["ultracode-for-codex result job_abc --peek", probe("job_abc")],
    ["ultracode-for-codex status --job-id=job_abc", probe("job_abc")],
    ["ultracode-for-codex process result job-abc", probe("job-abc", { consumes: true })],
  ];
  for (const [command, actions] of cases) assert.deepEqual(readShellCall(command)?.actions, actions, command);
});

Deno.test("the marker counts only at the start, and what cannot be parsed gets no verdict", () => {
  const marked = ["# cpj:foreground\nmake", "CPJ_FOREGROUND=1 make", "make # cpj:foreground", "CPJ_FOREGROUND=10 make"];
  assert.deepEqual(marked.map((command) => readShellCall(command)?.isMarkedForeground), [true, true, false, false]);
  assert.equal(readShellCall("make 'unclosed"), undefined);
  const pieces = fc.array(fc.constantFrom(..."sh -c|env|while|do|done|$(|)|`|'|\"|&|;|\n|<<E|E|{|}|ls|if".split("|")));
  fc.assert(fc.property(pieces, (words) => void readShellCall(words.join(" "))), { seed: 7, numRuns: 1000 });
});

Deno.test("a command's kind is its program, with its subcommand, target or script", () => {
  const kinds = {
    "pytest -k one": "pytest",
    "pytest tests/test_a.py": "pytest",
    "CI=1 npm run lint -- --fix": "npm run lint",
    "make -j8 test": "make test",
    "python3 -m pytest -q": "python3 pytest",
    "node tools/a.js --all": "node tools/a.js",
    "timeout 90 cargo test one": "cargo test",
  };
  for (const [command, kind] of Object.entries(kinds)) assert.equal(kindOf(readShellCall(command)!.doubtful![0]), kind);
});

Deno.test("only Codex's own memories are its memory, and only some commands do no more than wait or read", () => {
  const memory = [
    "rg x ~/.codex/memories",
    'cat "$CODEX_HOME/memories/MEMORY.md"',
    "ls ${CODEX_HOME:-~/.codex}/memories",
  ];
  for (const command of [...memory, "cat src/memories/store.ts", "cat MEMORY.md"]) {
    assert.equal(readShellCall(command)?.searchesMemory, memory.includes(command), command);
  }
  const effects = {
    "sleep 30; ps aux": "waits",
    "ultracode-for-codex process status": "waits",
    "tail /state/processes/job-abc-12345678/logs/stdout.log": "waits",
    "git status && sed -n 1p a": "reads",
    "echo a > b": "acts",
    "sed -i s/a/b/ c": "acts",
    "ultracode-for-codex process cancel job-abc": "acts",
  };
  for (const [command, effect] of Object.entries(effects)) {
    assert.equal(readShellCall(command)?.effect, effect, command);
  }
});
