import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import process from "node:process";

/** The native binary of the Codex that the `package.json` at this URL installs. */
export function codexInstalledBy(manifest: URL): string {
  const platformPackage = `@openai/codex-${process.platform}-${process.arch}/package.json`;
  const vendor = join(dirname(createRequire(manifest).resolve(platformPackage)), "vendor");
  return join(vendor, readdirSync(vendor)[0]!, "bin", process.platform === "win32" ? "codex.exe" : "codex");
}

/** The Codex that this repository pins for its tests, demo and benchmarks. */
export const PINNED_CODEX: string = codexInstalledBy(new URL("../package.json", import.meta.url));
