import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { git } from "../support/scratch.ts";
import { REPOSITORY } from "../support/world.ts";

export type Environment = Record<string, string | undefined>;

export const DENO = Deno.execPath();

/** Runs a program to its end. */
export async function execute([program, ...args]: string[], cwd: string, env: Environment = process.env) {
  const child = spawn(program, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  const read = async (stream) => (await stream.setEncoding("utf8").toArray()).join("");
  const [stdout, stderr, [code]] = await Promise.all([read(child.stdout), read(child.stderr), once(child, "close")]);
  return { stdout, stderr, code };
}

/** Runs a program that must succeed, and gives its stdout. */
export async function succeed(argv: string[], cwd: string, env?: Environment) {
  const { stdout, stderr, code } = await execute(argv, cwd, env);
  assert.equal(code, 0, `${argv.join(" ")} failed:\n${stdout}${stderr}`);
  return stdout;
}

/** Copies the source, as a clone would hold it with any uncommitted work. Other tests are using the real `npm/dist`. */
export function copySource(directory: string) {
  const names = git(REPOSITORY, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const name of names.filter((name) => name && existsSync(join(REPOSITORY, name)))) {
    cpSync(join(REPOSITORY, name), join(directory, name));
  }
  return directory;
}

/** A copy of the source that has its dev dependencies. */
export function copyCheckout(directory: string) {
  symlinkSync(join(REPOSITORY, "node_modules"), join(copySource(directory), "node_modules"));
  return directory;
}

/** The user's own environment, for npm, without what `npm test` adds to it. It installs into `world`'s Codex home. */
export function npmEnvironment({ codexHome, stateRoot }: { codexHome: string; stateRoot: string }): Environment {
  const inherited = Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache)$)/.test(name));
  return { ...Object.fromEntries(inherited), CODEX_HOME: codexHome, ULTRACODE_FOR_CODEX_HOME: stateRoot };
}
