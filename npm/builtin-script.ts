import { parse } from "acorn";

/** Turns the bundle of a module that exports `meta` and `run` into a script: `meta` first, and `run` as its result. */
export function builtinScript(bundled: string): string {
  const { body } = parse(bundled, { ecmaVersion: "latest", sourceType: "module" });
  const declared = body.flatMap((node) => node.type === "VariableDeclaration" ? node.declarations : []);
  const meta = declared.find(({ id }) => id.type === "Identifier" && id.name === "meta");
  if (!meta) throw new Error("A built-in must export a constant named meta.");
  const statements = body
    .filter((node) => node.type !== "ExportNamedDeclaration" && !(node.start <= meta.start && meta.end <= node.end))
    .map((node) => bundled.slice(node.start, node.end));
  return [`export const ${bundled.slice(meta.start, meta.end)};`, ...statements, "return await run();\n"].join("\n\n");
}
