// Builds `generated/` (code that runs inside the script sandbox) and then `npm/dist/` (the command and the library).
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { builtinScript } from "./builtin-script.ts";
import { bundle } from "./bundle.ts";
import { toCommonJs } from "./commonjs.ts";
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

rmSync(DIST, { recursive: true, force: true });
await bundle("--minify", "--code-splitting", "--outdir", DIST, ...PROGRAM_ENTRIES);
for (const file of readdirSync(DIST).map((name) => join(DIST, name))) {
  try {
    writeFileSync(file, toCommonJs(readFileSync(file, "utf8")));
  } catch (cause) {
    throw new Error(`${file} cannot become CommonJS.`, { cause });
  }
}
writeFileSync(join(DIST, "package.json"), '{"type":"commonjs"}\n');

const preamble = `#!/usr/bin/env node\n"use strict";require=(${partLoader})(require,__dirname);\n`;
writeFileSync(COMMAND, preamble + readFileSync(COMMAND, "utf8"));
chmodSync(COMMAND, 0o755);
