import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { pinnedClaude, type ScriptedClaudeOptions, startScriptedClaude } from "../../tools/scripted-claude.ts";
import type { World } from "../support/world.ts";

/** Puts the real Claude Code on a world's PATH, with a made-up credential and a scripted model behind it. */
export async function addClaude(world: Pick<World, "root" | "env">, options: ScriptedClaudeOptions = {}) {
  const model = await startScriptedClaude(options);
  symlinkSync(pinnedClaude(), join(world.root, "bin/claude"));
  // Otherwise a killed one leaves its socket in /tmp.
  Object.assign(world.env, model.env, { XDG_RUNTIME_DIR: world.env.TMPDIR });
  return model;
}
