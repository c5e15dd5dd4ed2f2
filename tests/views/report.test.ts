import assert from "node:assert/strict";
import { cpSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { seal } from "../../src/journal/log.ts";
import { Texts } from "../../src/view/report/markup.ts";
import { until } from "../support/scratch.ts";
import { ACCEPT, createWorld, jsonLines, portable, REPOSITORY, type World } from "../support/world.ts";
import { browserTest, CHROMIUM } from "./tools.ts";

/** The words of one section of a page. */
function wordsOf(page: string, id: string) {
  const section = new RegExp(`<section[^>]* id="${id}".*?</section>`, "s").exec(page)?.[0];
  return section?.replace(/<[^>]+>/g, " ").replace(/\s+/g, " ").trim();
}

async function report(world: World, id: string) {
  const { json } = await world.cli("report", id);
  return { ...json, page: readFileSync(json.reportPath, "utf8") };
}

Deno.test("a report finds the critical path, and tells paid tokens from reused ones", async () => {
  const gate = Promise.withResolvers<undefined>();
  await using world = await createWorld({ script: ({ prompt }) => prompt === "slow" ? gate.promise : undefined });
  const script = portable(`
    phase("One")
    await agent("plan")
    phase("Two")
    await pipeline(["slow", "fast"], (name) => agent(name), async (_, name) => {
      await new Promise((resolve) => setTimeout(resolve, 1))
      return agent("check " + name)
    })
    return "done"`);
  const run = world.startRun("--script", script);
  await until("the fast side is done", () => run.output.named("workflow.agent.completed").length === 3);
  gate.resolve(undefined);
  const { runId } = await run.done;

  const { page, status, partial, reportPath } = await report(world, runId);
  assert.deepEqual([status, partial, wordsOf(page, "shortfalls")], ["completed", false, undefined]);
  assert.equal(statSync(reportPath).mode & 0o777, 0o600);
  assert.match(wordsOf(page, "critical"), /Ran plan \S+ \S+ slow \S+ \S+ check slow \S+ \S+ 3 agents in a row/);
  assert.match(wordsOf(page, "tokens"), /One 100 10 – Two 400 40 –/);

  const again = await report(world, (await world.run("--resume-from-run-id", runId)).runId);
  assert.match(wordsOf(again.page, "tokens"), /One – – 110 Two – – 440/);
  assert.match(again.page, /0 live, 5 reused/);
});

Deno.test("a report says at the top how a run fell short, attached or not", async () => {
  await using world = await createWorld();
  const dropping = portable(`return parallel([() => 1, () => { throw new Error("bad item") }])`);
  const attached = await report(world, (await world.run("--script", dropping)).runId);
  const { jobId } = (await world.cli("run", ACCEPT, "--script", dropping)).json;
  await world.cli("wait", jobId);
  for (const { page, partial } of [attached, await report(world, jobId)]) {
    assert.equal(partial, true);
    assert.match(
      wordsOf(page, "shortfalls"),
      /^Partial result\. 1 item dropped\. parallel\(\) dropped item 1: .*bad item/,
    );
  }

  const { runId } = await world.run("--script", portable(`throw new Error("no luck")`));
  const failed = wordsOf((await report(world, runId)).page, "shortfalls");
  assert.match(failed, new RegExp(`^Failed\\. There is no result\\. .*no luck.* --resume-from-run-id ${runId}`));

  const named = await world.cli("report", runId, "--output-path", "out/page.html", "--plain");
  assert.equal(named.stdout, `${join(world.project, "out/page.html")}\n`);
  const journal = join(dirname(attached.reportPath), "journal.jsonl");
  const refusals = [["out", /not a regular file/], ["out/page.html/x", /cannot be written/], [
    journal,
    /\.html/,
  ]] as const;
  for (const [path, message] of refusals) {
    const refusal = await world.cli("report", runId, "--output-path", path);
    assert.equal(refusal.code, 1);
    assert.match(refusal.stderr, message);
  }
});

Deno.test("a completed run of version 1 tells of dropped items from its notes, and without them says so", async () => {
  await using world = await createWorld();
  const { runId, events: [{ runDirectory }] } = await world.run("--script", portable("return 1"));
  const journal = join(runDirectory, "journal.jsonl");
  let previousEntryHash = null;
  const asVersion1 = ({ entryHash: _, shortfall: __, ...entry }) => {
    const sealed = seal({ ...entry, version: 1, previousEntryHash });
    previousEntryHash = sealed.entryHash;
    return sealed.line;
  };
  writeFileSync(journal, jsonLines(readFileSync(journal, "utf8")).map(asVersion1).join(""));
  assert.match(wordsOf((await report(world, runId)).page, "shortfalls"), /^Completed, perhaps in part/);
  assert.equal((await world.cli("result", runId)).stdout, "1\n");

  cpSync(join(REPOSITORY, "tests/fixtures/formats/notes-v1.jsonl"), join(runDirectory, "notes.jsonl"));
  const { page } = await report(world, runId);
  assert.match(wordsOf(page, "shortfalls"), /^Partial result\. 1 item dropped\./);
  assert.match(wordsOf(page, "log"), /two items/);
});

Deno.test("a text that the page has no room for says that it is cut", () => {
  const texts = new Texts();
  assert.doesNotMatch(texts.block("A", "x".repeat(15_999_000), "see a").html, /more characters/);
  assert.match(texts.block("B", "y".repeat(9500), "see b").html, /1,500 more characters .*see b/);
});

browserTest("in a browser, hostile text stays text, nothing is requested, and the controls work", async () => {
  await using world = await createWorld({
    script: ({ prompt }) => prompt.includes("[[") ? undefined : { kind: "say", text: prompt },
  });
  const origin = `http://127.0.0.1:${world.model.port}`;
  const hostile = `"'></pre></title></script><img src=${origin}/i onerror=alert(1)><script>alert(2)</script><!-- &lt;`;
  const script = portable(`
    phase(args.hostile)
    log(args.hostile)
    await agent(args.hostile, { label: args.hostile })
    await parallel([agent("[[http:400]]", { label: "doomed" }), agent("[[big:3000000]]", { label: "large" })])
    return args.hostile`);
  const { runId } = await world.run("--script", script, "--args", JSON.stringify({ hostile }));
  const url = pathToFileURL((await report(world, runId)).reportPath).href;

  const { chromium } = await import("playwright-core");
  await using browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-quic"] });
  const page = await browser.newPage({ viewport: { width: 400, height: 800 } });
  const [requests, complaints] = [[], []];
  page.on("request", (request) => requests.push(request.url()));
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("dialog", (dialog) => (complaints.push(dialog.message()), dialog.dismiss()));
  await page.goto(url);

  const visibleAgents = () => page.locator(".agent:visible").evaluateAll((agents) => agents.map(({ id }) => id));
  await page.getByLabel("Which agents to show").selectOption("failed");
  assert.deepEqual(await visibleAgents(), ["agent_2"]);
  await page.locator("#critical a").first().click();
  assert.deepEqual(await visibleAgents(), ["agent_1", "agent_2", "agent_3"]);
  assert.ok(await page.locator("#agent_1 pre").first().isVisible());
  await page.getByRole("button", { name: "Expand all" }).click();
  assert.deepEqual(await page.locator("#agent_1 pre, #result pre").allTextContents(), [hostile, hostile, hostile]);
  assert.equal(await page.locator("#agent_3 pre").last().evaluate(({ textContent }) => textContent.length), 3_000_000);
  assert.deepEqual([await page.locator("img").count(), await page.locator("script").count()], [0, 1]);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 400);
  await page.getByRole("searchbox").fill("SCRIPTED 400");
  await page.getByText("1 of 3", { exact: true }).waitFor();
  assert.deepEqual(await visibleAgents(), ["agent_2"]);

  const textColor = async (media) => {
    await page.emulateMedia(media);
    return page.evaluate(() => getComputedStyle(document.body).color);
  };
  const light = await textColor({ colorScheme: "light" });
  assert.notEqual(await textColor({ colorScheme: "dark" }), light);
  assert.equal(await textColor({ colorScheme: "dark", media: "print" }), light);
  assert.deepEqual([requests, complaints], [[url], []]);

  // The policy holds even if markup were to get in.
  const refused = await page.evaluate((source) =>
    new Promise((resolve) => {
      document.addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
      Object.assign(new Image(), { onerror: () => setTimeout(resolve, 5000, "requested"), src: source });
    }), `${origin}/i`);
  assert.equal(refused, "img-src");
});
