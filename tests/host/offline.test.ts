// With plugins on, and in its TUI, Codex contacts the internet. Those tests run where there is only loopback.
import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import { join } from "node:path";
import process from "node:process";
import { REPOSITORY } from "../support/world.ts";

const IN_NAMESPACE = [
  "--map-root-user",
  "--net",
  "sh",
  "-c",
  'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"',
  "sh",
];
const works = (...command: string[]) => spawnSync("unshare", [...IN_NAMESPACE, ...command]).status === 0;

const SUITES = {
  "plugin": { needs: "unshare and ip", probe: ["true"] },
  "everyday": { needs: "unshare and ip", probe: ["true"] },
  "waiting": { needs: "unshare and ip", probe: ["true"] },
  "shown": { needs: "unshare and ip", probe: ["true"] },
  "tui": { needs: "unshare, ip and tmux", probe: ["tmux", "-V"] },
};

for (const [suite, { needs, probe }] of Object.entries(SUITES)) {
  const ignore = process.env.CI !== "true" && !works(...probe);
  Deno.test({ name: `offline/${suite}.ts (needs ${needs})`, ignore }, async () => {
    const test = [process.execPath, "test", "-A", "--no-check", join(REPOSITORY, `tests/host/offline/${suite}.ts`)];
    const failure = await new Promise((resolve) => {
      execFile("unshare", [...IN_NAMESPACE, ...test], (error, stdout) => resolve(error && stdout + error.message));
    });
    assert.ok(!failure, String(failure));
  });
}
