import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { promisify } from "node:util";
import { PRODUCT } from "../src/base/product.ts";
import { bundle, deno, stagingDirectory } from "./bundle.ts";

/** The target that Bun compiles, for this machine and with nothing to download. */
export const OFFLINE = "offline";

const IGNORE_PROJECT = ["--no-compile-autoload-dotenv", "--no-compile-autoload-bunfig"];

/** Bun's install script moves its executable out of the platform's package, and `make` installs without scripts. */
export function bunExecutable(): string {
  const platform = `${process.platform}-${process.arch}`.replace("win32", "windows").replace("arm64", "aarch64");
  const unmoved = `node_modules/@oven/bun-${platform}/bin/bun`;
  return [unmoved, `${unmoved}.exe`].find(existsSync) ?? "node_modules/bun/bin/bun.exe";
}

/** Writes the command as one executable, for `OFFLINE` or a target of `deno compile`. It needs `generated/`. */
export async function compileBinary(target: string, output: string): Promise<void> {
  // A bundle, outside the repository: given the source, `deno compile` would embed all of `node_modules`.
  using staging = stagingDirectory();
  const program = join(staging.path, `${PRODUCT}.mjs`);
  await bundle("--minify", "--output", program, "cli.ts");
  if (target === OFFLINE) {
    const args = ["build", "--compile", "--bytecode", "--format=esm", ...IGNORE_PROJECT, "--outfile", output, program];
    await promisify(execFile)(bunExecutable(), args);
  } else {
    await deno("compile", "-A", "--no-config", "--no-check", "--target", target, "--output", output, program);
  }
}
