import assert from "node:assert/strict";
import { AgentError, type AgentSpec, type Capabilities, type ModelChoices } from "../../src/backends/backend.ts";
import { createCodexBackend } from "../../src/backends/codex/backend.ts";
import { PINNED_CODEX } from "../../tools/pinned-codex.ts";
import { commitFiles, writeFiles } from "../support/scratch.ts";
import { argumentsOf, createWorld, NO_CODEX_RETRIES } from "../support/world.ts";

export const MODEL = "gpt-6.3-astra";
/** The one listed model that calls tools directly and not from code. */
export const DIRECT_MODEL = "gpt-5.5";

export type AgentOptions = Partial<Omit<AgentSpec, "capabilities"> & Capabilities>;

export function specOf({ write = "none", network = false, webSearch = false, mcpServers = [], ...rest }: AgentOptions) {
  const capabilities = { write, network, webSearch, mcpServers };
  return { model: MODEL, effort: "medium", transcript: [], capabilities, ...rest };
}

export function recorder() {
  const heard = { activity: 0, items: [], usage: [], started: [], finished: [], notices: [] };
  const observer = {
    activity: () => heard.activity++,
    item: (item) => heard.items.push(item),
    usage: (usage) => heard.usage.push(usage),
    quota: () => {},
    retrying: () => {},
    exchanged: () => {},
    toolStarted: (call) => heard.started.push(call),
    toolFinished: (result) => heard.finished.push(result),
    notice: (message) => heard.notices.push(message),
  };
  return { heard, observer };
}

/** A backend on the real Codex, in a world whose project is a repository. A custom provider's retries are off. */
export async function createRig(
  { env = {}, project, ...model }: WorldOptions & { env?: Record<string, string>; project?: string } = {},
) {
  const bodies = [];
  const world = await createWorld({ ...model, onRequest: (body) => bodies.push(body) });
  if (project) world.project = project;
  else commitFiles(world.project, { "a.txt": "alpha\n" });
  writeFiles(world.stateRoot, { "runs/journal": "JOURNAL" });
  Object.assign(world.env, env);
  if (model.account === "custom") world.editProvider(NO_CODEX_RETRIES);
  const options = { command: PINNED_CODEX, cwd: world.project, verbosity: "high" };
  const backend = createCodexBackend({ ...options, env: world.env });

  let prepared: Promise<string> | undefined;
  const prepare = (choices: Partial<ModelChoices> = {}) =>
    prepared = backend.prepare(
      { model: undefined, effort: "medium", otherModels: [], mcpServers: [], ...choices },
      new AbortController().signal,
    );

  async function open(agent: AgentOptions = {}) {
    await (prepared ?? prepare());
    const worktree = agent.cwd?.match(/^.*\/worktrees\/[^/]+/)?.[0];
    const spec = specOf({ cwd: world.project, worktree, ...agent });
    const { heard, observer } = recorder();
    const controller = new AbortController();
    return { heard, observer, controller, session: await backend.open(spec, observer, controller.signal) };
  }

  async function ask(prompt: string, agent: AgentOptions = {}) {
    const { heard, session } = await open(agent);
    try {
      return { answer: await session.turn(prompt), ...heard };
    } finally {
      await session.close();
    }
  }

  return {
    ...world,
    backend,
    bodies,
    prepare,
    open,
    ask,
    /** Adds top-level keys and tables to the user's config.toml. */
    configure(keys: string, tables = "") {
      world.editConfig((text) => `${keys}\n${text}\n${tables}\n`);
    },
    /** What a shell command prints when an agent runs it. */
    async shell(command: string, agent: AgentOptions = {}): Promise<string> {
      return JSON.parse((await ask(`[[run:${command} ]]`, agent)).answer)[1]?.text ?? "";
    },
    /** The pids of this world's processes whose command line matches. */
    running: (pattern: RegExp) => world.processes().filter((pid) => pattern.test(argumentsOf(pid))),
    async [Symbol.asyncDispose]() {
      await backend.close();
      await world[Symbol.asyncDispose]();
    },
  };
}

export async function failureOf(work: Promise<unknown>): Promise<AgentError> {
  const error = await work.then((value) => assert.fail(`it succeeded with ${JSON.stringify(value)}`), (error) => error);
  assert.ok(error instanceof AgentError, String(error?.stack));
  return error;
}

export const patch = (path: string) =>
  `await tools.apply_patch(${JSON.stringify(`*** Begin Patch\n*** Add File: ${path}\n+new\n*** End Patch`)})`;
