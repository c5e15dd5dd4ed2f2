import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { until, writeFiles } from "../support/scratch.ts";
import { createRig, DIRECT_MODEL, failureOf } from "./rig.ts";

const MCP_SERVER = fileURLToPath(import.meta.resolve("./mcp-server.mjs"));
const LIST_TOOLS = "[[js:text(ALL_TOOLS.map(({ name }) => name).join(' '))]]";

const mcpTable = (name: string, log: string) =>
  `[mcp_servers.${name}]\ncommand = "node"\nargs = ${JSON.stringify([MCP_SERVER, name, log])}\n`;
const skill = (name: string) => `---\nname: ${name}\ndescription: LEAK\n---\nLEAK`;

Deno.test("the user's skills, memories, plugins, MCP servers, notify and sub-agents are off", async () => {
  await using rig = await createRig();
  const log = join(rig.root, "started");
  // Installed by hand, because `codex plugin add` may sync a catalog from the internet.
  writeFiles(join(rig.codexHome, "plugins/cache/m/p/1.0.0"), {
    ".codex-plugin/plugin.json": '{"name":"p","version":"1.0.0"}',
    "skills/packed/SKILL.md": skill("packed"),
    ".mcp.json": JSON.stringify({ mcpServers: { packed: { command: "node", args: [MCP_SERVER, "packed", log] } } }),
  });
  writeFiles(rig.home, {
    ".codex/skills/mine/SKILL.md": skill("mine"),
    ".agents/skills/shared/SKILL.md": skill("shared"),
    ".codex/memories/memory_summary.md": "v1\nLEAK",
  });
  writeFiles(rig.project, { ".agents/skills/local/SKILL.md": skill("local") });
  rig.editConfig((text) =>
    text.replace(/^(apps|plugins) = false/gm, "$1 = true").concat("memories = true\nmulti_agent_v2 = true\n")
  );
  rig.configure("", '[plugins."p@m"]\nenabled = true');
  rig.configure(`notify = ["sh", "-c", "echo notify >> ${log}"]\nweb_search = "live"`, mcpTable("mine", log));
  const config = rig.readConfig();

  for (const write of ["none", "workspace"] as const) {
    const { answer } = await rig.ask(`Use $mine, $shared, $local and $p:packed. ${LIST_TOOLS}`, { write });
    assert.doesNotMatch(answer, /mcp__|agent|web|memor|plugin|image/);
    assert.match(answer, /exec_command/);
  }
  await rig.backend.close();
  assert.doesNotMatch(JSON.stringify(rig.bodies), /LEAK|spawn_agent|web_search/);
  assert.equal(existsSync(log), false);
  assert.equal(rig.readConfig(), config);
});

Deno.test("web search is offered only when granted", async () => {
  await using rig = await createRig();
  for (const webSearch of [false, true]) await rig.ask("hello", { model: DIRECT_MODEL, webSearch });
  const offers = rig.bodies.map(({ tools }) => tools.filter(({ type }) => type === "web_search"));
  assert.deepEqual(offers.map((tools) => tools.map((tool) => tool.external_web_access)), [[], [true]]);

  assert.match((await rig.ask(LIST_TOOLS, { webSearch: true })).answer, /web__run/);

  await using custom = await createRig({ account: "custom" });
  const unsupported = await custom.ask(LIST_TOOLS, { webSearch: true });
  assert.doesNotMatch(unsupported.answer, /web__run/);
  assert.match(unsupported.notices[0], /supports_standalone_web_search/);
  await using capable = await createRig({ account: "custom" });
  capable.editProvider("supports_standalone_web_search = true");
  assert.doesNotMatch((await capable.ask(LIST_TOOLS)).answer, /web__run/);
  const supported = await capable.ask(`${LIST_TOOLS} again`, { webSearch: true });
  assert.deepEqual([supported.answer.includes("web__run"), supported.notices], [true, []]);
});

Deno.test("only the named MCP servers start, and none outlives its agent", async () => {
  await using rig = await createRig();
  const log = join(rig.root, "started");
  rig.configure("", mcpTable("docs", log) + mcpTable("other", log) + '[mcp_servers.broken]\ncommand = "false"');
  const agent = { mcpServers: ["docs"] };
  await rig.prepare(agent);
  const prompt = "[[js:text(await tools.mcp__docs__who({}))]]";
  for (const { finished } of await Promise.all(Array.from({ length: 12 }, () => rig.ask(prompt, agent)))) {
    assert.deepEqual(finished.map(({ kind, summary, ok, output }) => [kind, summary, ok, output]), [
      ["mcp", "docs.who", true, "I am docs"],
    ]);
  }
  assert.doesNotMatch((await rig.ask(LIST_TOOLS)).answer, /mcp__/);
  assert.deepEqual(new Set(readFileSync(log, "utf8").trim().split("\n")), new Set(["docs"]));
  await until("the MCP servers are gone", () => !rig.running(/mcp-server\.mjs/).length);

  const error = await failureOf(rig.ask("hello", { mcpServers: ["broken"] }));
  assert.equal(error.kind, "fatal");
  assert.match(error.message, /broken/);
});

Deno.test("trusted hooks guard agents that can write, and know that they run for an agent", async () => {
  await using rig = await createRig();
  const hook = (command: string) => [{ hooks: [{ type: "command", command }] }];
  const hooks = {
    PreToolUse: hook('echo "guard saw $ULTRACODE_FOR_CODEX_AGENT" >&2; exit 2'),
    UserPromptSubmit: hook("grep -q forbidden && echo no >&2 && exit 2; exit 0"),
  };
  writeFiles(rig.codexHome, { "hooks.json": JSON.stringify({ hooks }) });
  await rig.trustHooks();
  assert.equal(await rig.shell("echo ran"), "ran\n");
  assert.match(await rig.shell("echo ran", { write: "workspace" }), /guard saw 1/);
  const error = await failureOf(rig.ask("forbidden", { write: "workspace" }));
  assert.match(error.message, /hook blocked its prompt/);
});
