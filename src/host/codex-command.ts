import { execFile } from "node:child_process";
import process from "node:process";
import { promisify } from "node:util";
import { messageOf, UserError } from "../base/errors.ts";
import { preview } from "../base/text.ts";

const TIMEOUT_MS = 60_000;

/** Runs a Codex command and gives its stdout. Rejects with Codex's own words. */
export async function runCodex(command: string, args: string[]): Promise<string> {
  try {
    const env = { ...process.env, RUST_BACKTRACE: "0" };
    return (await promisify(execFile)(command, args, { env, timeout: TIMEOUT_MS, windowsHide: true })).stdout;
  } catch (error) {
    const words = (error as { stderr?: string }).stderr || messageOf(error);
    throw new UserError(`codex ${args.slice(0, 2).join(" ")} failed: ${preview(words, 600)}`);
  }
}
