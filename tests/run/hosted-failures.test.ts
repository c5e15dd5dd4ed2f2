// What each failure of the hosted service does to a run, for a user who is signed in with ChatGPT.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { HOSTED_FAILURES } from "../../tools/scripted-model/hosted-failures.ts";
import { until } from "../support/scratch.ts";
import { createWorld, portable } from "../support/world.ts";

const THREE = portable(`await agent("before"); return parallel(["one", "two", "three"].map((name) => agent(name)))`);

async function quickWorld(options) {
  const world = await createWorld(options);
  world.writeSettings({ workflow: { retryDelayMs: 2 } });
  return Object.assign(world, {
    asked: (prompt) => world.model.requests.filter((one) => one.prompt.startsWith(prompt)),
  });
}

const PROBE = "This is a connection check";

for (const transport of ["websocket", "http"] as const) {
  Deno.test(`a limit that no wait ends, or a refusal of every request, stops the run resumably (${transport})`, async () => {
    let fault;
    await using world = await quickWorld({
      transport,
      script: ({ prompt }) => prompt === "before" ? undefined : fault,
    });
    const causes = {
      notInPlan: /upgrade to Plus.*Waiting does not end this/,
      noCredits: /out of credits.*Waiting does not end this/,
      ownerHasNoCredits: /out of credits.*Waiting does not end this/,
      spendCap: /spend cap.*Waiting does not end this/,
      memberSpendCap: /spend cap.*Waiting does not end this/,
      noQuota: /Quota exceeded.*Waiting does not end this/,
      unknown: /Even a trivial request is refused.*: A refusal that nobody has a rule for\.$/,
    };
    let source = ["--script", THREE];
    for (const [name, cause] of Object.entries(causes)) {
      fault = HOSTED_FAILURES[name];
      const run = await world.run(...source);
      assert.deepEqual([run.code, run.named("workflow.agent.failed"), run.named("workflow.limit.waiting")], [
        1,
        [],
        [],
      ]);
      assert.match(run.json.failure.error, cause);
      source = ["--resume-from-run-id", run.runId];
    }
    fault = undefined;
    assert.equal((await world.run(...source)).json.filter(Boolean).length, 3);
    assert.equal(world.asked("before").length, 1);
  });

  Deno.test(`a refusal of one prompt fails that agent at once, and slows no other (${transport})`, async () => {
    await using world = await quickWorld({ transport, script: ({ prompt }) => HOSTED_FAILURES[prompt] });
    // Over a WebSocket, Codex's first retry is silent. After a filter, ours and its own next request race.
    const cases = {
      contentFilter: [/content filter/, 2],
      tooLargeForLimit: [/Request too large.*Give this agent less/, transport === "http" ? 1 : 2],
      policy: [/This was flagged/, 1],
      outputLimit: [/cut short/, 1],
      unknown: [/^A refusal that nobody has a rule for\.$/, 1],
    };
    for (const [name, [cause, mostRequests]] of Object.entries(cases)) {
      const run = await world.run("--script", portable(`return [await agent("${name}"), await agent("[[say:fine]]")]`));
      assert.deepEqual([run.json, run.named("workflow.agent.retrying")], [[null, "fine"], []], name);
      assert.match(run.named("workflow.agent.failed")[0].error, cause);
      assert.ok(world.asked(name).length <= mostRequests, `${name}: ${world.asked(name).length} requests`);
      assert.equal(world.asked(PROBE).length, name === "unknown" ? 1 : 0);
    }
  });
}

Deno.test("a plan's window is waited for, and a rate limit or an overload is retried on the same thread", async () => {
  const faults = [HOSTED_FAILURES.rateLimit, HOSTED_FAILURES.overloaded, { kind: "limit", resetsAt: Date.now() }];
  const sent = [];
  await using world = await quickWorld({
    script({ prompt, outputs, body }) {
      if (prompt === "window") return HOSTED_FAILURES.planWindow;
      if (outputs.length) {
        return sent.push(JSON.stringify(body.input.map(({ content, input, output }) => content ?? input ?? output))) &&
          faults.shift();
      }
    },
  });
  const run = await world.run(
    "--script",
    portable(`return agent("[[run:echo once >> log]] [[say:done]]")`),
    "--agent-file-write",
    "workspace",
  );
  assert.deepEqual([run.json, run.named("workflow.agent.retrying").length], ["done", 3]);
  assert.equal(readFileSync(join(world.project, "log"), "utf8"), "once\n");
  assert.equal(new Set(world.model.requests.map(({ cacheKey }) => cacheKey)).size, 1);
  assert.deepEqual([sent.length, new Set(sent).size], [4, 1]);

  const waiting = world.startRun("--script", portable(`return agent("window")`));
  const { until: resumesAt } = await until("it waits", () => waiting.output.named("workflow.limit.waiting")[0]);
  assert.ok(Date.parse(resumesAt) > Date.now() + 600_000);
});

Deno.test("an unknown refusal of something that all agents share, such as a schema or a tool, stops the run", async () => {
  let isRefused;
  await using world = await quickWorld({
    script: (request) => isRefused(request) ? HOSTED_FAILURES.unknown : undefined,
  });
  const script = [
    "--script",
    portable(`return parallel([1, 2].map((n) => agent("item " + n, { schema: { type: "string" } })))`),
  ];
  isRefused = ({ schema }) => schema;
  assert.match((await world.run(...script)).json.failure?.error, /Even a trivial request/);
  isRefused = ({ body }) => body.tools.some(({ type }) => type === "web_search");
  const searching = await world.run(...script, "--agent-web-search", "enabled", "--model", "gpt-5.5");
  assert.match(searching.json.failure?.error, /Even a trivial request/);
});

Deno.test("a token refresh that fails is retried", async () => {
  let [isDown, refreshes] = [true, 0];
  await using world = await quickWorld({
    transport: "http",
    refreshStatus: () => (refreshes++, isDown ? 503 : 200),
    script: () => isDown ? { kind: "http", status: 401 } : undefined,
  });
  const run = world.startRun("--script", portable(`return agent("[[say:fine]]")`));
  const { error } = await until("it is retried", () => run.output.named("workflow.agent.retrying")[0]);
  isDown = false;
  assert.deepEqual([(await run.done).json, error, refreshes > 0], [
    "fine",
    "Failed to refresh token: 503 Service Unavailable",
    true,
  ]);
});

Deno.test("patterns that the service lacks stay off the wire, and still bind the answer", async () => {
  const schemas = [];
  await using world = await quickWorld({
    script: ({ schema, attempt }) =>
      schemas.push(schema) && { kind: "say", text: attempt === 1 ? `{"a":"1","b":"x"}` : `{"a":"é","b":"7"}` },
  });
  const properties = { a: { type: "string", pattern: "^\\p{L}+$" }, b: { type: "string", pattern: "^(?<n>\\d)$" } };
  const schema = { type: "object", properties, required: ["a", "b"], additionalProperties: false };
  const run = await world.run("--script", portable(`return agent("ask", { schema: ${JSON.stringify(schema)} })`));
  assert.deepEqual([run.json, run.named("workflow.agent.completed")[0].repairs], [{ a: "é", b: "7" }, 1]);
  assert.doesNotMatch(JSON.stringify(schemas), /pattern/);
});

Deno.test("a refused schema is sent looser, then only as text, and later agents start from what worked", async () => {
  let isRefused;
  const forms = [];
  await using world = await quickWorld({
    script({ schema, body }) {
      const text = JSON.stringify(schema) ?? "";
      forms.push(text.includes("pattern") ? "whole" : text ? "loose" : "none");
      if (isRefused(text)) return HOSTED_FAILURES.schemaRefused;
      assert.match(JSON.stringify(body.input), /satisfies this JSON Schema.*pattern/);
      return { kind: "say", text: `{"id":"ab"}` };
    },
  });
  const script = portable(`
    const schema = { type: "object", properties: { id: { type: "string", pattern: "^[a-z]+$" } }, required: ["id"] }
    return [await agent("one", { schema }), await agent("two", { schema })]`);
  isRefused = (text) => text.includes("pattern");
  assert.deepEqual((await world.run("--script", script)).json, [{ id: "ab" }, { id: "ab" }]);
  isRefused = Boolean;
  assert.deepEqual((await world.run("--script", script)).json, [{ id: "ab" }, { id: "ab" }]);
  assert.deepEqual(forms, ["whole", "loose", "loose", "whole", "loose", "none", "none"]);
});
