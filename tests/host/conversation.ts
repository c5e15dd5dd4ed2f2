// The real Codex as the caller of our MCP server, with a scripted model that calls the tools.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import type { Account, ModelRequest, ModelScript, Reply } from "../../tools/scripted-model.ts";
import { createHostWorld, type Host, startHost } from "../relay/codex-host.ts";
import { until } from "../support/scratch.ts";
import { CLI, type World } from "../support/world.ts";

export const toolCall = (tool: string, input: object): Reply => ({
  kind: "js",
  code: `// @exec: {"yield_time_ms": 90000, "max_output_tokens": 200000}\n` +
    `text(await tools.mcp__ultracode__${tool}(${JSON.stringify(input)}).catch((error) => "denied: " + error))`,
});

/** Puts top-level keys at the head of config.toml, and tables at its end. */
export function configure(world: World, toml: string) {
  world.editConfig((text) => toml.startsWith("[") ? `${text}\n${toml}\n` : `${toml}\n${text}`);
}

/** The server as a user would add it by hand, after "Always allow". */
export function addServer(world: World, variables: string[] = []) {
  configure(
    world,
    `[mcp_servers.ultracode]\ncommand = "node"\nargs = ${JSON.stringify([CLI, "mcp"])}\nrequired = true\n` +
      `env_vars = ${
        JSON.stringify(["CODEX_HOME", "TMPDIR", "SSL_CERT_DIR", ...Object.keys(world.model.env), ...variables])
      }\n` +
      `startup_timeout_sec = 90\ndefault_tools_approval_mode = "approve"`,
  );
}

type Step = Reply | (() => Reply | Promise<Reply>);

/** A world whose model, given a prompt that `errand` made, takes that errand's steps and keeps their outputs. */
export async function createErrandWorld(fallback?: ModelScript, account?: Account) {
  const errands = new Map<string, { steps: Step[]; outputs: string[]; isDone: boolean }>();
  const world = await createHostWorld((request: ModelRequest) => {
    const { input } = request.body;
    // A subagent's task is a message with no role, and so is its report.
    const start = input.findLastIndex((item) =>
      item.role === "user" || (!item.call_id && JSON.stringify(item).includes("errand-"))
    );
    const errand = !request.schema && errands.get(/errand-[\da-f-]+/.exec(JSON.stringify(input[start]))?.[0] ?? "");
    if (!errand) return fallback?.(request);
    errand.outputs = input.slice(start).flatMap(({ output }) => {
      return typeof output === "string" ? output : output?.at(-1)?.text ?? [];
    });
    const step = errand.steps[errand.outputs.length];
    errand.isDone = !step || ("kind" in step && step.kind === "say");
    return typeof step === "function" ? step() : step ?? { kind: "say", text: "Errand done." };
  }, account);
  function errand(...steps: Step[]) {
    const prompt = `errand-${randomUUID()}`;
    const state = { steps, outputs: [], isDone: false };
    errands.set(prompt, state);
    return { prompt, outputs: () => until("the errand is done", () => state.isDone && (state.outputs as string[])) };
  }
  return Object.assign(world, { errand });
}

export type ErrandWorld = Awaited<ReturnType<typeof createErrandWorld>>;

/** The record in a tool's reply, which must not be a refusal. */
export function recordIn(output: string) {
  assert.match(output, /^\{/);
  const { isError, content: [{ text }] } = JSON.parse(output);
  assert.ok(!isError, text);
  return JSON.parse(text);
}

/** The message of a reply that must be a refusal. */
export function refusalIn(output: string): string {
  const { isError, content: [{ text }] } = JSON.parse(output);
  assert.ok(isError, `not refused: ${text}`);
  return text;
}

export function spawnAgent(message: string): Reply {
  const call = { type: "function_call", call_id: randomUUID(), namespace: "collaboration", name: "spawn_agent" };
  return { kind: "items", items: [{ ...call, arguments: JSON.stringify({ task_name: "helper", message }) }] };
}

/** A thread in Codex's default sandbox, unless `settings` say otherwise. */
export async function openConversation(
  world: ErrandWorld,
  host: Host,
  settings: object = { sandbox: "workspace-write" },
) {
  const { client } = host;
  const threadId: string = (await client.request("thread/start", { cwd: world.project, ...settings })).thread.id;
  const begin = async (text: string) =>
    (await client.request("turn/start", { threadId, input: [{ type: "text", text }] })).turn.id;
  const untilEnded = (turnId?: string) =>
    until("the turn ends", async () => {
      const { data } = await client.request("thread/turns/list", { threadId, limit: 5 }).catch(() => ({ data: [] }));
      const turn = data.find(({ id }: { id: string }) => id === (turnId ?? id));
      return turn && turn.status !== "inProgress";
    });
  const say = async (text: string) => await untilEnded(await begin(text));
  /** Ends a turn as Esc does, after which Codex holds the queue until another turn has ended. */
  async function interrupt() {
    const { promise: isAsked, resolve } = Promise.withResolvers<void>();
    const turnId = await begin(world.errand(() => (resolve(), { kind: "hang" })).prompt);
    await isAsked;
    await client.request("turn/interrupt", { threadId, turnId });
    await untilEnded(turnId);
  }
  async function perform(...steps: Step[]) {
    const errand = world.errand(...steps);
    await say(errand.prompt);
    return errand.outputs();
  }
  const reply = async (tool: string, input: object) => (await perform(toolCall(tool, input)))[0];
  return {
    id: threadId,
    say,
    interrupt,
    untilIdle: () => untilEnded(),
    perform,
    call: async (tool: string, input: object) => recordIn(await reply(tool, input)),
    refusal: async (tool: string, input: object) => refusalIn(await reply(tool, input)),
    /** The messages of one role that the model has seen, and that match. */
    seen: (role: string, pattern: RegExp | string) =>
      world.context(threadId).filter((item) => item.role === role && item.text.match(pattern)).map(({ text }) => text),
  };
}

export type Conversation = Awaited<ReturnType<typeof openConversation>>;

/** A world with the server added by hand. `prepare` runs before Codex starts. */
export async function createSession(prepare?: (world: ErrandWorld) => unknown, variables?: string[]) {
  const world = await createErrandWorld();
  addServer(world, variables);
  await prepare?.(world);
  const host = await startHost(world);
  return {
    world,
    host,
    open: (settings?: object) => openConversation(world, host, settings),
    [Symbol.asyncDispose]: () => host.stop().then(world[Symbol.asyncDispose]),
  };
}
