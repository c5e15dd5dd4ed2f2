import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";

/** A throwaway directory. It is outside the system's temporary folder, which Codex's sandbox treats specially. */
export function scratch() {
  const path = realpathSync(
    mkdtempSync(join(process.platform === "win32" ? homedir() : "/var/tmp", "ultracode-test-")),
  );
  return { path, [Symbol.dispose]: () => rmSync(path, { recursive: true, force: true, maxRetries: 5 }) };
}

export function writeFiles(directory: string, files: Record<string, string | Uint8Array>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
}

/** Writes an executable shell script, and gives its path. */
export function writeShellScript(path: string, body: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return path;
}

export function git(cwd: string, ...args: string[]) {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
  return execFileSync("git", [...identity, ...args], { cwd, encoding: "utf8", stdio: "pipe", maxBuffer: Infinity });
}

/** Makes `directory` a repository whose one commit holds `files`. */
export function commitFiles(directory: string, files: Record<string, string | Uint8Array>) {
  writeFiles(directory, files);
  git(directory, "init", "-q", "-b", "main");
  git(directory, "add", "-A");
  git(directory, "commit", "-q", "--allow-empty", "-m", "start");
}

/** Resolves with the first truthy value of `check`. The deadline only ends a test that has already failed. */
export async function until<T>(what: string, check: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + 90_000; Date.now() < deadline; await sleep(15)) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`Gave up waiting until ${what}`);
}
