import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { writeFiles } from "../support/scratch.ts";
import { createWorld, portable, ultracode } from "../support/world.ts";

const TYPES = ["--agent-types", "enabled"];

Deno.test("types come from all three places; call options beat them, and they beat the run", async () => {
  const sent = {};
  await using world = await createWorld({
    script: ({ prompt, body }) =>
      void (sent[prompt] = [body.model, body.reasoning.effort, JSON.stringify(body).match(/ROLE-\w+/)?.[0]].join(" ")),
  });
  writeFiles(world.codexHome, {
    "agents/mine.toml": `developer_instructions = "ROLE-user"\nmodel = "gpt-6-sol"\nmodel_reasoning_effort = "High"`,
    "agents/local.toml": `developer_instructions = "ROLE-shadowed"`,
  });
  writeFiles(world.project, {
    ".codex/agents/local.toml": `\ufeffdeveloper_instructions = """\r\nROLE-project"""\r\n`,
    ".codex/agents/broken.toml": "model = ",
    ".claude/agents/Critic.md":
      "---\r\nname: critic\r\ndescription: Use when: always\r\nmodel: haiku\r\n---\r\nROLE-claude\r\n",
  });
  const script = ultracode(`
    for (const agentType of ["mine", "local", "critic"]) await agent(agentType, { agentType })
    await agent("override", { agentType: "mine", effort: "low" })`);
  const first = await world.run("--script", script, ...TYPES, "--model", "gpt-6.2-sol");
  assert.deepEqual(sent, {
    mine: "gpt-6-sol high ROLE-user",
    local: "gpt-6.2-sol medium ROLE-project",
    critic: "gpt-6.2-sol low ROLE-claude",
    override: "gpt-6-sol low ROLE-user",
  });

  writeFiles(world.project, { ".codex/agents/local.toml": `developer_instructions = "ROLE-edited"` });
  await world.run("--resume-from-run-id", first.runId);
  assert.deepEqual([world.model.requests.length, sent.local], [5, "gpt-6.2-sol medium ROLE-edited"]);
});

Deno.test("a type narrows the sandbox and never widens it", async () => {
  await using world = await createWorld();
  writeFiles(world.project, {
    ".codex/agents/wide.toml": `sandbox_mode = "danger-full-access"`,
    ".codex/agents/narrow.toml": `sandbox_mode = "read-only"`,
    ".claude/agents/reader.md": "---\ntools: Read, Grep, Bash\n---\nRead.",
    ".codex/agents/typo.toml": `sandbox_mode = "readonly"`,
    ".claude/agents/unclosed.md": "---\ntools: Read\nRead.",
    ".claude/agents/old-mac.md": "---\rtools: Read\r---\rRead.",
    ".claude/agents/plan.md": "---\ntools: Write\n---\nPlan.",
  });
  const script = portable(
    `await parallel(args.map((agentType) => () => agent("[[run:touch " + agentType + "]]", { agentType })))`,
  );
  const names = JSON.stringify([
    "wide",
    "narrow",
    "reader",
    "typo",
    "unclosed",
    "old-mac",
    "Plan",
    "Explore",
    "unknown",
    "general-purpose",
  ]);
  const written = () => readdirSync(world.project).filter((name) => !name.startsWith(".")).sort();
  await world.run("--script", script, "--args", names, ...TYPES);
  assert.deepEqual(written(), []);
  await world.run("--script", script, "--args", names, ...TYPES, "--agent-file-write", "workspace");
  assert.deepEqual(written(), ["general-purpose", "wide"]);
});

Deno.test("with the gate off, a portable script gets one notice and any other is refused before it spends", async () => {
  await using world = await createWorld();
  const body = `await agent("first"); return parallel([1, 2].map((n) => agent("look " + n, { agentType: "Explore" })))`;
  const refused = await world.run("--script", ultracode(body));
  assert.match(refused.stderr, /<inline>:2:\d+: The agent type "Explore" needs --agent-types enabled/);
  assert.deepEqual(world.model.requests, []);
  const run = await world.run("--script", portable(body), "--agent-types", "disabled");
  assert.deepEqual([run.json.filter(Boolean).length, run.named("workflow.notice").length], [2, 1]);
});
