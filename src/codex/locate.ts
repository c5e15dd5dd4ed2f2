import { existsSync, readdirSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import process from "node:process";
import which from "which";
import { UserError } from "../base/errors.ts";
import { fromPathAlone } from "../base/paths.ts";

const HOW_TO_INSTALL = "Install it with `npm install -g @openai/codex`";

/** npm's launcher, if that is what `executable` runs. On Windows, npm puts a `.cmd` file beside `node_modules`. */
function npmLauncher(executable: string): string | undefined {
  const script = /codex\.cmd$/i.test(executable)
    ? join(dirname(executable), "node_modules/@openai/codex/bin/codex.js")
    : realpathSync(executable);
  return /[\\/]@openai[\\/]codex[\\/]bin[\\/]codex\.js$/.test(script) ? script : undefined;
}

/** The binary that npm's launcher starts. The launcher adds only the variables that word Codex's update hint. */
function nativeBinary(launcher: string): string | undefined {
  const platformPackage = `@openai/codex-${process.platform}-${process.arch}`;
  const vendor = (createRequire(launcher).resolve.paths(platformPackage) ?? [])
    .map((modules) => join(modules, platformPackage, "vendor"))
    .find(existsSync);
  const [target, ...others] = vendor ? readdirSync(vendor) : [];
  if (!vendor || !target || others.length) return undefined;
  return which.sync(join(vendor, target, "bin", "codex"), { nothrow: true }) ?? undefined;
}

function whyMissing(command: string | undefined): string {
  if (command === undefined) return "The Codex CLI is not on PATH.";
  if (!/[\\/]/.test(command)) return `The Codex command ${JSON.stringify(command)} is not on PATH.`;
  return `The Codex command ${command} ${existsSync(command) ? "is not an executable file" : "does not exist"}.`;
}

/**
 * The absolute path of the Codex to run: `command` if given, else `codex` on PATH. Throws a `UserError`, which offers
 * `setting` as the way to name another.
 */
export function findCodex(command?: string, setting = "--command"): string {
  const named = fromPathAlone(command ?? "codex", [".exe", ".cmd"]);
  const found = named && which.sync(named, { nothrow: true });
  if (!found) throw new UserError(`${whyMissing(command)} ${HOW_TO_INSTALL}, or name its binary with ${setting}.`);
  const launcher = npmLauncher(found);
  return (launcher && nativeBinary(launcher)) ?? resolve(found);
}
