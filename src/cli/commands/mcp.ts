import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { programCommand } from "../../jobs/program.ts";

function isBesideThisFile(path: string): boolean {
  return realpathSync(dirname(path)) === realpathSync(dirname(fileURLToPath(import.meta.url)));
}

/** Undefined when no copy can be made. The server must start all the same, and a launch will say what is wrong. */
function keptEntry(): string | undefined {
  try {
    return programCommand().slice(1).at(-1);
  } catch {
    return undefined;
  }
}

/**
 * `mcp`. The bundle loads its parts as it needs them, and a session outlasts an upgrade that deletes them. So it hands
 * over to the copy that workers run from, whose entry reads the same command line and arrives here again.
 */
export async function mcpCommand(): Promise<number> {
  const entry = keptEntry();
  if (entry?.endsWith(".js") && !isBesideThisFile(entry)) createRequire(import.meta.url)(entry);
  else (await import("../../host/mcp/server.ts")).serve();
  return 0;
}
