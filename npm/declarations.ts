import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { rollup } from "rollup";
import { dts } from "rollup-plugin-dts";

const DOCUMENTED_MEMBER = /(\/\*\*[^]*?\*\/)\s+(\w+):/g;

async function declare(input: string, file: string): Promise<void> {
  const compilerOptions = { allowImportingTsExtensions: true, strict: true, types: ["node"] };
  await using bundle = await rollup({ input, plugins: [dts({ compilerOptions })], logLevel: "silent" });
  await bundle.write({ file, hoistTransitiveImports: false });
  const [needed] = /^import .* from .*/m.exec(readFileSync(file, "utf8")) ?? [];
  if (needed) throw new Error(`The types of ${input} must need no other package, but have: ${needed}`);
}

/** Each documented member of `ScriptGlobals` as a global, but for those that every editor knows, such as `console`. */
function globalDeclarations(declared: string): string {
  const members = [...declared.slice(declared.indexOf("interface ScriptGlobals")).matchAll(DOCUMENTED_MEMBER)]
    .filter(([, , name]) => !(name! in globalThis))
    .map(([, comment, name]) => `    ${comment}\n    var ${name}: ScriptGlobals["${name}"];\n`);
  return `${declared}declare global {\n${members.join("")}}\n`;
}

/** Writes `mod.d.ts` and `globals.d.ts` into `directory`. */
export async function writeDeclarations(directory: string): Promise<void> {
  const globals = join(directory, "globals.d.ts");
  await declare("mod.ts", join(directory, "mod.d.ts"));
  await declare("src/script/globals.ts", globals);
  writeFileSync(globals, globalDeclarations(readFileSync(globals, "utf8")));
}
