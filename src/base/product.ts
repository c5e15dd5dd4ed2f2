import process from "node:process";
import manifest from "../../package.json" with { type: "json" };

/** The name of the package and of its command. */
export const PRODUCT: string = manifest.name;

/** The package version. */
export const VERSION: string = manifest.version;

/** Set to "1" for an agent's app-server, hooks and commands, so that our own hooks know to do nothing. */
export const AGENT_VARIABLE = "ULTRACODE_FOR_CODEX_AGENT";

let isClaimed = false;

/** Says that this process is our command, and not a program that uses us as a library. */
export function claimProcess(): void {
  isClaimed = true;
}

/** Sets a flag that was measured on the V8 of Node 20. Elsewhere, and in someone else's process, it does nothing. */
export async function tuneNode20(flag: string): Promise<void> {
  if (isClaimed && process.versions.v8.startsWith("11.")) (await import("node:v8")).setFlagsFromString(flag);
}
