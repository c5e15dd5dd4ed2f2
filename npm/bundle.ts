import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { promisify } from "node:util";

/** Runs a subcommand of Deno and returns what it prints. */
export async function deno(subcommand: string, ...args: string[]): Promise<string> {
  const words = [subcommand, "--quiet", ...args];
  const { stdout } = await promisify(execFile)(process.execPath, words, { maxBuffer: Infinity });
  return stdout;
}

/** Runs `deno bundle` and returns what it prints. */
export function bundle(...args: string[]): Promise<string> {
  return deno("bundle", ...args);
}

/** An empty directory that lasts as long as its `using` block. */
export function stagingDirectory(parent = tmpdir()): { path: string } & Disposable {
  const path = mkdtempSync(join(parent, "staging-"));
  return { path, [Symbol.dispose]: () => rmSync(path, { recursive: true, force: true }) };
}
