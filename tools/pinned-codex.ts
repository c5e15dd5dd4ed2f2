import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import process from "node:process";

const manifest = createRequire(import.meta.url).resolve(
  `@openai/codex-${process.platform}-${process.arch}/package.json`,
);
const vendor = join(dirname(manifest), "vendor");

/** The native binary of the Codex that this repository pins for its tests, demo and benchmarks. */
export const PINNED_CODEX: string = join(
  vendor,
  readdirSync(vendor)[0]!,
  "bin",
  process.platform === "win32" ? "codex.exe" : "codex",
);
