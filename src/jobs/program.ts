import {
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { makePrivateDirectory, PRIVATE_FILE } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import { stateRoot } from "../base/homes.ts";

const THIS_FILE = fileURLToPath(import.meta.url);
const EMBEDDED_FILE = /[\\/](\$bunfs|~BUN|deno-compile-[^\\/]*)[\\/]/;

let bundleDigest: string | undefined;

/** Where the copies of the bundle that workers run from are kept. */
export function programsRoot(): string {
  return join(stateRoot(), "programs");
}

function copyBundle(source: string, target: string): void {
  const staging = `${target}.${process.pid}.tmp`;
  makePrivateDirectory(staging);
  try {
    for (const name of readdirSync(source).filter((name) => name.endsWith(".js"))) {
      writeFileSync(join(staging, name), readFileSync(join(source, name)), { mode: PRIVATE_FILE });
    }
    writeFileSync(join(staging, "package.json"), '{"type":"commonjs"}\n', { mode: PRIVATE_FILE });
    renameSync(staging, target);
  } catch (error) {
    rmSync(staging, { recursive: true, force: true });
    if (!existsSync(join(target, "package.json"))) throw error;
  }
}

/** The bundle loads its parts as it needs them, so a worker runs from a copy that no upgrade replaces. */
function keptBundleEntry(): string {
  const source = dirname(THIS_FILE);
  // The entry names the other parts by the hashes of their content, so its own hash covers them.
  bundleDigest ??= sha256(readFileSync(join(source, "cli.js"))).slice(-16);
  const copy = join(programsRoot(), bundleDigest);
  const manifestSize = statSync(join(copy, "package.json"), { throwIfNoEntry: false })?.size;
  // The copy is not synced, so a power cut can leave its files empty. This one was written last.
  if (manifestSize === 0) rmSync(copy, { recursive: true, force: true });
  if (manifestSize) utimesSync(copy, new Date(), new Date());
  else copyBundle(source, copy);
  return join(copy, "cli.js");
}

/**
 * The words that start this program again: as a single binary, from source or as a bundle. A long-lived process
 * calls this once as it starts, and can then launch jobs even after its installed files are gone.
 */
export function programCommand(): [executable: string, ...args: string[]] {
  if (EMBEDDED_FILE.test(THIS_FILE)) return [process.execPath];
  const entry = THIS_FILE.endsWith(".ts") ? join(THIS_FILE, "../../../cli.ts") : keptBundleEntry();
  return [process.execPath, ...process.versions.deno ? ["run", "-A"] : [], entry];
}
