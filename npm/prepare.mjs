// npm's `prepare`: builds the package for `npm pack` and for an install from git. It needs only Node.
import { execFileSync, execSync } from "node:child_process";
import { existsSync } from "node:fs";
import process from "node:process";

// stdout belongs to npm, as in `npm pack --json`.
const options = { stdio: ["ignore", process.stderr, process.stderr] };

// For a global install, npm puts the clone's dev dependencies elsewhere or nowhere.
if (!existsSync("node_modules/deno")) {
  execSync("npm ci --global=false --prefix . --include=dev --ignore-scripts --dry-run=false", options);
}
execFileSync(process.execPath, ["node_modules/deno/bin.cjs", "run", "-A", "npm/package.ts"], options);
