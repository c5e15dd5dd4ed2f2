import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { bundle } from "../../npm/bundle.ts";
import { pinnedClaude, type ScriptedClaudeOptions, startScriptedClaude } from "../../tools/scripted-claude.ts";
import { scratch } from "../support/scratch.ts";
import { REPOSITORY, type World } from "../support/world.ts";

/** Puts the real Claude Code on a world's PATH, with a made-up credential and a scripted model behind it. */
export async function addClaude(world: Pick<World, "root" | "env">, options: ScriptedClaudeOptions = {}) {
  const model = await startScriptedClaude(options);
  symlinkSync(pinnedClaude(), join(world.root, "bin/claude"));
  // Otherwise a killed one leaves its socket in /tmp.
  Object.assign(world.env, model.env, { XDG_RUNTIME_DIR: world.env.TMPDIR });
  return model;
}

let driver: Promise<string> | undefined;

/** The path of `driver.ts` as one file, which any runtime can run. */
export function bundledDriver() {
  return driver ??= (async () => {
    const folder = scratch();
    addEventListener("unload", folder[Symbol.dispose]);
    const path = join(folder.path, "driver.mjs");
    await bundle("--output", path, join(REPOSITORY, "tests/backends/driver.ts"));
    return path;
  })();
}
