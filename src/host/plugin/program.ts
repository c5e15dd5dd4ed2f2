import { readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import process from "node:process";
import { pathsIn } from "../../base/paths.ts";
import { programCommand } from "../../jobs/program.ts";

/** Runs the Node that installed the plugin or, once an upgrade has removed it, the one on PATH. */
const NODE_OR_SUCCESSOR = '[ -x "$0" ] && exec "$0" "$@"; exec node "$@"';

/** How the plugin starts this program, from its own directory, and the files that it needs there. */
export interface PluginProgram {
  command: string[];
  files: Record<string, string>;
}

/**
 * A binary or a source checkout is started where it is. The npm bundle is copied into the plugin: npm and npx move and
 * delete it, and in a project's `node_modules` a sandboxed command could rewrite what then runs unconfined.
 */
export function pluginProgram(): PluginProgram {
  const command = programCommand();
  const entry = command.at(-1)!;
  if (command.length === 1 || !entry.endsWith(".js")) return { command, files: {} };
  const files = pathsIn(dirname(entry)).map((path) => [`program/${basename(path)}`, readFileSync(path, "utf8")]);
  const shell = process.platform === "win32" || process.versions.deno ? [] : ["/bin/sh", "-c", NODE_OR_SUCCESSOR];
  return {
    command: [...shell, ...command.slice(0, -1), `./program/${basename(entry)}`],
    files: Object.fromEntries(files),
  };
}
