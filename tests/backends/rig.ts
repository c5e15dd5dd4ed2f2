import { execFile } from "node:child_process";
import { READ_ONLY } from "../../src/backends/backend.ts";
import { ClaudeBackend } from "../../src/backends/claude/backend.ts";
import { createCodexBackend } from "../../src/backends/codex/backend.ts";
import { PINNED_CODEX } from "../../tools/pinned-codex.ts";
import { recorder } from "../codex/rig.ts";
import { commitFiles } from "../support/scratch.ts";
import { argumentsOf, createWorld, jsonLines, NO_CODEX_RETRIES, portable } from "../support/world.ts";
import { addClaude, bundledDriver } from "./claude-world.ts";

export const PROVIDERS = ["codex", "claude"] as const;

/** One backend on its real program, in a world whose project is a repository. `script` drives that one's model. */
export async function createRig(provider: typeof PROVIDERS[number], { script, account, files = {} } = {}) {
  const bodies = [];
  const options = { script, account, onRequest: (body) => bodies.push(body) };
  const world = await createWorld(provider === "codex" ? options : { account: "custom" });
  if (provider === "codex" && account === "custom") world.editProvider(NO_CODEX_RETRIES);
  const claude = provider === "claude" ? await addClaude(world, options) : undefined;
  commitFiles(world.project, { "a.txt": "alpha\n", ...files });
  const place = { cwd: world.project, env: world.env };
  const backend = claude
    ? new ClaudeBackend({ ...place, codex: PINNED_CODEX })
    : createCodexBackend({ ...place, command: PINNED_CODEX, verbosity: "medium" });

  let prepared: Promise<string> | undefined;
  const prepare = (choices = {}) =>
    prepared = backend.prepare(
      { model: undefined, effort: "medium", otherModels: [], mcpServers: [], ...choices },
      new AbortController().signal,
    );

  async function open({ can = {}, ...agent } = {}) {
    const model = await (prepared ?? prepare());
    const capabilities = { ...READ_ONLY, ...can };
    const spec = { cwd: world.project, model, effort: "medium", transcript: [], capabilities, ...agent };
    const { heard, observer } = recorder();
    const [quota, retries, exchanges] = [[], [], []];
    Object.assign(observer, {
      quota: (windows) => quota.push(...windows),
      retrying: (error) => retries.push(error),
      exchanged: (exchange) => exchanges.push(exchange),
    });
    const controller = new AbortController();
    const session = await backend.open(spec, observer, controller.signal);
    return { ...heard, quota, retries, exchanges, observer, controller, session };
  }

  async function ask(prompt: string, { outputSchema, ...agent } = {}) {
    const opened = await open(agent);
    return { ...opened, answer: await opened.session.turn(prompt, outputSchema).finally(() => opened.session.close()) };
  }

  /** Starts a workflow with this body in another process. With a `runId`, that resumes. */
  async function start(body: string | undefined, given = {}, runtime = ["node"]) {
    const json = JSON.stringify({ selector: body && { script: portable(body) }, retryDelayMs: 1, ...given });
    const argv = [...runtime, await bundledDriver(), provider, json];
    let [stderr, pid] = ["", 0];
    const named = (name: string) => jsonLines(stderr).filter(({ event }) => event === name);
    const done = new Promise((resolve) => {
      // Through `env`, because Deno runs itself in place of a child named `node`.
      const child = execFile("env", argv, place, (_, stdout) => resolve({ ...jsonLines(stdout)[0], stderr, named }));
      child.stderr.on("data", (text) => stderr += text);
      pid = child.pid;
    });
    return { pid, done, runId: () => named("workflow.started")[0].runId };
  }

  return {
    ...world,
    backend,
    bodies,
    requests: (claude ?? world.model).requests,
    prepare,
    open,
    ask,
    start,
    play: async (body: string | undefined, given = {}) => (await start(body, given)).done,
    /** How a shell command ends when an agent runs it, with all that the model was told of it. */
    async shell(command: string, can = {}) {
      const { finished, answer } = await ask(`[[run:${command} ]]`, { can });
      return { ...finished[0], told: answer };
    },
    /** The marker with which the model calls one of our tools. */
    calling: (tool: string, input: object) =>
      claude
        ? `[[tool:mcp__host__${tool} ${JSON.stringify(input)}]]`
        : `[[js:await tools.${tool}(${JSON.stringify(input)})]]`,
    /** The pids of this world's processes whose command line matches. */
    running: (pattern: RegExp) => world.processes().filter((pid) => pattern.test(argumentsOf(pid))),
    async [Symbol.asyncDispose]() {
      await backend.close();
      claude?.close();
      await world[Symbol.asyncDispose]();
    },
  };
}
