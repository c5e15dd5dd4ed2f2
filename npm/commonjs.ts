// Node's ES module loader costs more than most of our commands do, and Deno can split a bundle only into ES modules.
// So each part of the bundle is rewritten as CommonJS.
import { type AnyNode, type ExportNamedDeclaration, type Identifier, type ImportDeclaration, parse } from "acorn";
import { simple } from "acorn-walk";
import { analyze } from "eslint-scope";

const OPTIONS = { ecmaVersion: 2024, sourceType: "module", ranges: true } as const;
const OWN_URL = '{url:require("node:url").pathToFileURL(__filename).href}';
const REQUIRE_URL = 'url=>require(require("node:url").fileURLToPath(url))';

interface Edit {
  start: number;
  end: number;
  text: string;
}

function nameOf(node: unknown): string {
  return (node as Identifier).name;
}

function importAsRequire({ source, specifiers }: ImportDeclaration): string {
  const loaded = `require(${source.raw})`;
  const isBuiltIn = String(source.value).startsWith("node:");
  const named = specifiers.flatMap((item) =>
    item.type === "ImportSpecifier" ? `${nameOf(item.imported)}:${item.local.name}` : []
  );
  const whole = specifiers.filter(({ type }) => type !== "ImportSpecifier").map(({ type, local }) =>
    `const ${local.name}=${loaded}${type === "ImportDefaultSpecifier" && !isBuiltIn ? ".default" : ""};`
  );
  return `${whole.join("")}${named.length ? `const{${named}}=${loaded};` : whole.length ? "" : `${loaded};`}`;
}

/** CommonJS copies what it exports, so a variable that changes later would go stale in its importers. */
function refuseLiveExports(program: AnyNode, exported: string[]): void {
  const scope = analyze(program as never, OPTIONS).globalScope!.childScopes[0]!;
  const live = exported.find((name) =>
    scope.set.get(name)!.references.some((reference) => reference.isWrite() && reference.from.variableScope !== scope)
  );
  if (live) throw new Error("It exports a variable that a function assigns. Export a function that reads it instead.");
}

/** Rewrites one minified part. Throws if it needs what only an ES module has. A computed `import()` takes a file URL. */
export function toCommonJs(code: string): string {
  const program = parse(code, OPTIONS);
  const edits: Edit[] = [];
  const imports: string[] = [];
  const exports: ExportNamedDeclaration["specifiers"] = [];
  const replace = ({ start, end }: { start: number; end: number }, text: string): void =>
    void edits.push({ start, end, text });
  simple(program, {
    ImportDeclaration(node): void {
      imports.push(importAsRequire(node));
      replace(node, ";");
    },
    ExportNamedDeclaration(node): void {
      exports.push(...node.specifiers);
      replace(node, ";");
    },
    ExportDefaultDeclaration: ({ start, declaration }) =>
      replace({ start, end: declaration.start }, "exports.default="),
    ImportExpression({ start, source, end }): void {
      const isLiteral = source.type === "Literal";
      replace({ start, end: source.start }, isLiteral ? "Promise.resolve().then(()=>require(" : "Promise.resolve(");
      replace({ start: source.end, end }, isLiteral ? "))" : `).then(${REQUIRE_URL})`);
    },
    MetaProperty: (node) => node.meta.name === "import" && replace(node, `(${OWN_URL})`),
  });
  refuseLiveExports(program, exports.map(({ local }) => nameOf(local)));

  let body = "";
  let position = code.startsWith("#!") ? code.indexOf("\n") : 0;
  for (const { start, end, text } of edits.sort((a, b) => a.start - b.start)) {
    body += code.slice(position, start) + text;
    position = end;
  }
  const assignments = exports.map(({ local, exported }) => `exports.${nameOf(exported)}=${nameOf(local)};`);
  const converted = `"use strict";${imports.join("")}${body}${code.slice(position)}\n;${assignments.join("")}\n`;
  // A top-level `await` is a syntax error here, rather than in front of a user.
  new Function(converted);
  return converted;
}
