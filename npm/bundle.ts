import { execFile } from "node:child_process";
import process from "node:process";
import { promisify } from "node:util";

/** Runs `deno bundle` and returns what it prints. */
export async function bundle(...args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)(process.execPath, ["bundle", "--quiet", ...args]);
  return stdout;
}
