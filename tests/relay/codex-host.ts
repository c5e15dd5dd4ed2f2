// The real Codex in the part of the user's client: an app-server that holds threads, alone or as the daemon.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { WebSocket } from "ws";
import { spawnAppServer } from "../../src/codex/child.ts";
import { AppServerClient, type Notification } from "../../src/codex/client.ts";
import { HOOKS } from "../../src/host/hooks/definitions.ts";
import { PINNED_CODEX } from "../../tools/pinned-codex.ts";
import type { Account, ModelRequest, ModelScript } from "../../tools/scripted-model.ts";
import { until, writeFiles } from "../support/scratch.ts";
import { argumentsOf, CLI, createWorld, type World } from "../support/world.ts";

// deno-lint-ignore no-explicit-any
type AnyRequests = Record<string, { params: unknown; result: any }>;

/** `--listen unix://` serves the daemon's socket without the copy of Codex that `daemon start` makes. */
async function connectToNewDaemon(world: World, onNotification: (notification: Notification) => void) {
  const link = join(world.codexHome, "app-server-control/app-server-control.sock");
  const child = spawn(PINNED_CODEX, ["app-server", "--listen", "unix://"], { env: world.env, stdio: "ignore" });
  const exit = once(child, "exit");
  await until("the daemon listens", () => existsSync(link));
  const path = realpathSync(link);
  const socket = new WebSocket("ws://localhost/", { createConnection: () => connect(path), perMessageDeflate: false });
  await once(socket, "open");
  const close = () => {
    socket.terminate();
    child.kill("SIGKILL");
    for (const file of [path, `${path}.lock`]) rmSync(file, { force: true });
  };
  const client = new AppServerClient<AnyRequests>({ send: (text) => socket.send(text), close }, { onNotification });
  socket.on("message", (data) => client.receive(data.toString())).on("error", () => {});
  return { client, exited: exit };
}

export async function startHost(world: World, { daemon = false, hooks = false } = {}) {
  const completed = new Set<string>();
  const onNotification = ({ method, params }: Notification) => {
    if (method === "turn/completed") completed.add((params as { turn: { id: string } }).turn.id);
  };
  if (hooks) {
    const definitions = Object.entries(HOOKS).map(([event, hook]) => [event, [{
      matcher: "matcher" in hook ? hook.matcher : undefined,
      // No timeout: a loaded machine must not turn into a hook that said nothing.
      hooks: [{ type: "command", command: `ultracode-for-codex hook ${event}` }],
    }]]);
    writeFiles(world.codexHome, { "hooks.json": JSON.stringify({ hooks: Object.fromEntries(definitions) }) });
  }
  const { client, exited } = daemon
    ? await connectToNewDaemon(world, onNotification)
    : spawnAppServer<AnyRequests>({ command: PINNED_CODEX, cwd: world.project, env: world.env, onNotification });
  const clientInfo = { name: "codex-tui", version: "1" };
  await client.request("initialize", { clientInfo, capabilities: { experimentalApi: true } });
  if (hooks) {
    for (const { key, currentHash } of (await client.request("hooks/list", { cwds: [world.project] })).data[0].hooks) {
      const trust = `\n[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`;
      appendFileSync(join(world.codexHome, "config.toml"), trust);
    }
  }

  async function openThread() {
    const sandbox = "danger-full-access";
    const threadId: string =
      (await client.request("thread/start", { cwd: world.project, sandbox, approvalPolicy: "never" })).thread.id;
    const requests = () => world.model.requests.filter(({ cacheKey }) => cacheKey === threadId);
    async function begin(text: string) {
      const before = requests().length;
      const { turn } = await client.request("turn/start", { threadId, input: [{ type: "text", text }] });
      await until("the model is asked", () => requests().length > before);
      const ended = () => until("the turn ends", () => completed.has(turn.id));
      const interrupt = () => client.request("turn/interrupt", { threadId, turnId: turn.id }).then(ended);
      return { ended, interrupt };
    }
    const turns = async () => (await client.request("thread/turns/list", { threadId, limit: 100 })).data.reverse();
    return {
      id: threadId,
      begin,
      say: async (text: string) => void await (await begin(text)).ended(),
      turns,
      /** The prompt of each turn that a notice began. */
      async notices(): Promise<string[]> {
        const prompts = (await turns()).map(({ items }: AnyRequests[string]["result"]) => items[0]?.content?.[0].text);
        return prompts.filter((text?: string) => text?.startsWith("CPJ"));
      },
      async queued(): Promise<string[]> {
        const { data } = await client.request("thread/queue/list", { threadId, limit: 100 });
        return data.map(({ input }: AnyRequests[string]["result"]) => input[0].text);
      },
    };
  }

  const stop = async () => {
    client.end("The test is over.");
    await exited;
  };
  return { client, openThread, stop, [Symbol.asyncDispose]: stop };
}

export type Host = Awaited<ReturnType<typeof startHost>>;

/** A world whose shells find the product, and that keeps the newest model request of each thread. */
export async function createHostWorld(script?: ModelScript, account?: Account) {
  const latest = new Map<unknown, ModelRequest>();
  const world = await createWorld({
    account,
    script(request) {
      latest.set(request.body.prompt_cache_key, request);
      return script?.(request);
    },
  });
  symlinkSync(CLI, join(world.root, "bin/ultracode-for-codex"));
  /** Every message and tool output that the thread's model has seen. */
  const context = (threadId: string) =>
    (latest.get(threadId)?.body.input ?? []).map(({ role, content, output }) => ({
      role: role ?? "tool",
      text: typeof output === "string" ? output : (output ?? content ?? []).map(({ text }) => text).join(""),
    }));
  return Object.assign(world, { context });
}

/** A command that runs until the file `gate` exists in its directory. */
export const waitFor = (gate: string) => `until [ -e ${gate} ]; do sleep 0.1; done`;

/** The world's processes that run the product. */
export function workersOf(world: World) {
  return world.processes().filter((pid) => argumentsOf(pid).includes("cli.js"));
}
