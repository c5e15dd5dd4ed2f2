// Builds `generated/` (code that runs inside the script sandbox) and then `npm/dist/` (the command and the library).
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { rollup } from "rollup";
import { builtinScript } from "./builtin-script.ts";
import { bundle, stagingDirectory } from "./bundle.ts";
import { BUILTIN_ENTRIES, GUEST_ENTRIES, PROGRAM_ENTRIES } from "./entries.ts";
import { guestScript } from "./guest-script.ts";
import { partLoader } from "./part-loader.ts";

const DIST = "npm/dist";
const COMMAND = join(DIST, "cli.js");

mkdirSync("generated", { recursive: true });
// Alone first: Deno fetches its bundler at the first use, and several first uses at once spoil each other's copy.
await bundle("src/base/text.ts");
await Promise.all([
  ...Object.entries(BUILTIN_ENTRIES).map(async ([name, entry]) => {
    writeFileSync(`generated/${name}.js`, builtinScript(await bundle(entry)));
  }),
  ...Object.entries(GUEST_ENTRIES).map(async ([name, entry]) => {
    writeFileSync(`generated/${name}.js`, guestScript(await bundle("--minify", entry)));
  }),
]);

// Node's ES module loader costs more than most of our commands do, and Deno can split a bundle only into ES modules.
using parts = stagingDirectory();
await bundle("--minify", "--code-splitting", "--outdir", parts.path, ...PROGRAM_ENTRIES);
const input = readdirSync(parts.path).map((name) => join(parts.path, name));
await using modules = await rollup({ input, external: isBuiltin, treeshake: false });
rmSync(DIST, { recursive: true, force: true });
await modules.write({
  dir: DIST,
  format: "cjs",
  exports: "named",
  preserveModules: true,
  dynamicImportInCjs: false,
  externalLiveBindings: false,
  compact: true,
});
writeFileSync(join(DIST, "package.json"), '{"type":"commonjs"}\n');

const preamble = `#!/usr/bin/env node\n"use strict";require=(${partLoader})(require,__dirname);\n`;
writeFileSync(COMMAND, preamble + readFileSync(COMMAND, "utf8").replace(/^#!.*/, ""));
chmodSync(COMMAND, 0o755);
