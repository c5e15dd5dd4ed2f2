import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { FLAG_REFERENCE } from "../tools/flag-reference.ts";
import { REPOSITORY } from "./support/world.ts";

const read = (path) => readFileSync(join(REPOSITORY, path), "utf8");
const TOPICS = readdirSync(join(REPOSITORY, "docs"), { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".md")).map((name) => `docs/${name}`);

Deno.test("the guide has at most 6,000 words, and the whole manual 30,000", () => {
  const wordsIn = (...pages) => pages.flatMap((page) => read(page).match(/\S+/g)).length;
  const [guide, whole] = [wordsIn("docs/guide.md"), wordsIn("README.md", ...TOPICS)];
  assert.ok(guide <= 6000 && whole <= 30_000, `The guide has ${guide} words, and the manual ${whole}.`);
});

Deno.test("the command reference is in step with the flag table", () => {
  assert.equal(
    read("docs/flags.md"),
    `${FLAG_REFERENCE}\n`,
    "run: deno run -A tools/flag-reference.ts > docs/flags.md",
  );
});

Deno.test("every event, failure reason and setting is documented", () => {
  const page = read("docs/commands.md");
  const events = read("src/view/envelope.ts").match(/(?<=^ {2}"workflow\.)[\w.]+/gm);
  const reasons = read("src/base/errors.ts").match(/workflow_\w+(?=:)/g);
  const { workflow, codex } = JSON.parse(read("settings.json"));
  const missing = [...events, ...reasons, ...Object.keys({ ...workflow, ...codex })].filter((name) =>
    !page.includes(`${name}\``)
  );
  assert.deepEqual(missing, []);
});

Deno.test("the README lists every page, and every link leads somewhere", () => {
  assert.deepEqual(TOPICS.filter((page) => !read("README.md").includes(`(${page})`)), []);
  const anchorsOf = (page) =>
    read(page).match(/(?<=^#+ ).*/gm).map((title) => title.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"));
  const broken = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", ...TOPICS].flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g)].filter(([, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return !existsSync(join(REPOSITORY, target)) || (anchor && !anchorsOf(target).includes(anchor));
    }).map(([link]) => `${page}: ${link}`)
  );
  assert.deepEqual(broken, []);
});
