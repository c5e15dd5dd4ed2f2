import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { deno, stagingDirectory } from "./bundle.ts";

const GLOBALS = "src/script/globals.ts";
const FILE_IMPORT = /^import (\w+) from .* with \{\s*type: "(?:text|bytes|json)",?\s*\};$/gm;
const SPECIFIER = /(?<=^(?:import|export|\}) [^\n]*from "|\bimport\(")[^"]+/gm;
const DOCUMENTED_MEMBER = /(\/\*\*[^]*?\*\/)\s+(\w+):/g;

function rewrite(file: string, change: (text: string) => string, target = file): void {
  const text = change(readFileSync(file, "utf8"));
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(target, text);
}

/** Deno fails to declare a graph that imports a file as text, so it gets a copy of the source without such imports. */
async function declareAll(staging: string): Promise<string> {
  const [source, output] = [join(staging, "source"), join(staging, "declared")];
  for (const name of ["mod.ts", "src"]) cpSync(name, join(source, name), { recursive: true });
  for (const name of readdirSync(source, { recursive: true, encoding: "utf8" }).filter((name) => /\.ts$/.test(name))) {
    rewrite(join(source, name), (text) => `// @ts-nocheck\n${text.replace(FILE_IMPORT, "declare const $1: any;")}`);
  }
  await deno("transpile", "--declaration", "--outdir", output, join(source, "mod.ts"), join(source, GLOBALS));
  return join(output, source);
}

/** Each documented member of `ScriptGlobals` as a global, but for those that every editor knows, such as `console`. */
function globalDeclarations(declared: string): string {
  const members = [...declared.slice(declared.indexOf("interface ScriptGlobals")).matchAll(DOCUMENTED_MEMBER)]
    .filter(([, , name]) => !(name! in globalThis))
    .map(([, comment, name]) => `    ${comment}\n    var ${name}: ScriptGlobals["${name}"];\n`);
  return `${declared}declare global {\n${members.join("")}}\n`;
}

/** Writes `mod.d.ts`, the files that it needs and `globals.d.ts` into `directory`. They need no other package. */
export async function writeDeclarations(directory: string): Promise<void> {
  // Inside the repository, where its libraries can be found.
  using staging = stagingDirectory("generated");
  const declared = await declareAll(relative(".", staging.path));
  const clean = (text: string): string => text.replace(/^\/\/\/ <amd-module .*\n/, "");
  const needed = new Set(["mod.d.ts"]);
  for (const name of needed) {
    const follow = (specifier: string): string => {
      if (!specifier.startsWith(".")) throw new Error(`The types of mod.ts need ${specifier}, through ${name}.`);
      needed.add(join(dirname(name), specifier.replace(/\.ts$/, ".d.ts")));
      return specifier.replace(/\.ts$/, ".js");
    };
    rewrite(join(declared, name), (text) => clean(text).replace(SPECIFIER, follow), join(directory, name));
  }
  const globals = join(declared, GLOBALS.replace(/\.ts$/, ".d.ts"));
  rewrite(globals, (text) => globalDeclarations(clean(text)), join(directory, "globals.d.ts"));
}
