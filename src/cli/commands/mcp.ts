import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { programCommand } from "../../jobs/program.ts";

function isBesideThisFile(path: string): boolean {
  return realpathSync(dirname(path)) === realpathSync(dirname(fileURLToPath(import.meta.url)));
}

/**
 * `mcp`. The bundle loads its parts as it needs them, and a session outlasts an upgrade that deletes them. So it hands
 * over to the copy that workers run from, whose entry reads the same command line and arrives here again.
 */
export async function mcpCommand(): Promise<number> {
  const [, ...words] = programCommand();
  const entry = words.at(-1);
  if (entry?.endsWith(".js") && !isBesideThisFile(entry)) createRequire(import.meta.url)(entry);
  else (await import("../../host/mcp/server.ts")).serve();
  return 0;
}
