import process from "node:process";

let isClaimed = false;

/** Says that this process is our command, and not a program that uses us as a library. */
export function claimProcess(): void {
  isClaimed = true;
}

/** Sets a flag that was measured on the V8 of Node 20. Elsewhere, and in someone else's process, it does nothing. */
export async function tuneNode20(flag: string): Promise<void> {
  if (isClaimed && process.versions.v8.startsWith("11.")) (await import("node:v8")).setFlagsFromString(flag);
}
