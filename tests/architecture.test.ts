import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { REPOSITORY } from "./support/world.ts";

/** Lowest first. A folder may import those before it. */
const LAYERS = [
  "base",
  "schema",
  "script",
  "git",
  "confinement",
  "workspace",
  "settings",
  "codex",
  "backends",
  "journal",
  "engine",
  "view",
  "workflows",
  "run",
  "api",
  "relay",
  "jobs",
  "host",
  "cli",
];

const SOURCE = join(REPOSITORY, "src");
const files = readdirSync(SOURCE, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"));

/** The source files that a file names. Types are erased, so they load nothing. */
function importsOf(file: string, { withTypes = false } = {}) {
  const text = readFileSync(join(SOURCE, file), "utf8");
  const specifiers = text.matchAll(
    withTypes
      ? /(?:from |import\()"(\.[^"]+)"/g
      : /^(?:import|export) (?!type )[^;]*? from "(\.[^"]+)"|(?<!typeof )import\("(\.[^"]+)"\)/gm,
  );
  return [...specifiers].map(([, a, b]) => relative(SOURCE, join(SOURCE, dirname(file), a ?? b))).filter((path) =>
    files.includes(path)
  );
}

const graph = new Map(files.map((file) => [file, importsOf(file)]));
const layerOf = (file: string) => LAYERS.indexOf(file.split("/")[0]);

Deno.test("imports point down the layers, types included", () => {
  assert.deepEqual(files.filter((file) => layerOf(file) < 0), []);
  assert.ok(graph.get("run/start.ts").includes("engine/attempt.ts"));
  const upward = files.flatMap((file) =>
    importsOf(file, { withTypes: true }).filter((path) => layerOf(path) > layerOf(file)).map((path) =>
      `${file} -> ${path}`
    )
  );
  assert.deepEqual(upward, []);
});

Deno.test("no file imports itself, however indirectly", () => {
  const cleared = new Set();
  const visit = (file: string, trail: string[]) => {
    assert.ok(!trail.includes(file), [...trail.slice(trail.indexOf(file)), file].join(" -> "));
    if (!cleared.has(file)) { for (const path of graph.get(file)) visit(path, [...trail, file]); }
    cleared.add(file);
  };
  for (const file of files) visit(file, []);
});
