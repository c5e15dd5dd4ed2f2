import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import process from "node:process";
import { PINNED_CODEX } from "../../tools/pinned-codex.ts";
import { writeFiles, writeShellScript } from "../support/scratch.ts";
import { portable } from "../support/world.ts";

export const WRITE = ["--agent-file-write", "workspace"];

/** The flags for a run of one agent that runs `command`, and waits for it. */
export function asking(command, options = "{}") {
  const call = JSON.stringify({ cmd: command, yield_time_ms: 30_000 });
  const code = `let out = "", r = await tools.exec_command(${call}); while (out += r.output, r.session_id) ` +
    "r = await tools.write_stdin({ session_id: r.session_id, chars: '' }); text(out)";
  return [
    "--script",
    portable(`return agent(${JSON.stringify(`[[js:// @exec: {"yield_time_ms": 120000}\n${code} ]]`)}, ${options})`),
  ];
}

/** What that command printed. */
export const printed = (run) =>
  typeof run.json === "string" ? JSON.parse(run.json).at(-1).text : assert.fail(run.stdout);

export const noticesOf = (run) => run.named("workflow.notice").map(({ message }) => message).join("\n");

export async function assertRefused(world, cause, ...flags) {
  const asked = world.model.requests.length;
  const run = await world.run(...asking("ls"), ...flags);
  assert.deepEqual([run.code, world.model.requests.length], [1, asked], run.stdout);
  assert.match(run.stdout ? run.json.failure.error : run.stderr, cause);
}

/** Whether a test that needs this command must be skipped. CI has them all. */
export function lacks(program, ...args) {
  return !process.env.REQUIRE_TEST_TOOLS && spawnSync(program, args).status !== 0;
}

/** A Codex that sees `policy` as the machine's own, in a mount namespace with a layer over /etc. */
export function managedCodex(world, policy, files = {}) {
  const layer = join(world.root, "etc");
  writeFiles(layer, { "codex/requirements.toml": policy, ...files });
  const mount = `mount -t overlay policy -o lowerdir=${layer}:/etc /etc && exec "$@"`;
  return writeShellScript(
    join(world.root, "managed"),
    `exec unshare --map-root-user --mount sh -c '${mount}' sh "${PINNED_CODEX}" "$@"`,
  );
}
