import assert from "node:assert/strict";
import fc from "fast-check";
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
    X=1`);
  for (const command of [...commands, "cat <<'E'\nmake\nE", ""]) {
    assert.equal(readShellCall(command)?.mayRunLong, false, command);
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
    ./configure -h
    psql -h db -f load.sql
    npm test -- --help
    npm run build
    vite build
    git clone url
    git stash
    sleep 6
    sleep 1m
    until test -e done; do sleep 1; done
    rm -rf target
    find . -exec make {} +
    ls | xargs gzip
    echo ultracode-for-codex; make
    constructor`);
  for (const command of commands) assert.equal(readShellCall(command)?.mayRunLong, true, command);
});

Deno.test("only a real call of the product launches or probes", () => {
  const probe = (id?: string, more = {}) => [{ kind: "probe", id, waits: false, consumes: false, ...more }];
  const cases: [string, unknown][] = [
    ["cd a && X=1 /opt/bin/ultracode-for-codex process start -- make --help", [{ kind: "launch" }]],
    ["npm exec -- ultracode-for-codex process rerun job-abc", [{ kind: "launch" }]],
    ["node node_modules/ultracode-for-codex/npm/dist/cli.js run a.js", [{ kind: "launch" }]],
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
