// The speed floor: one-shot agents on one Codex app-server, with no script, journal or checks.
//
//   CODEX_HOME=… deno run -A bench/bare-client.ts CODEX_BINARY AGENTS CONCURRENCY DENIED_PATH
//
// Agents may not read DENIED_PATH. Any such rule makes Codex start a sandbox for each turn, to look for
// skills, so this is the floor for a client that hides anything. Bundled, the program also runs on Node.
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import process from "node:process";
import { LineSplitter } from "../src/base/lines.ts";

const LEAN_THREAD = {
  ephemeral: true,
  approvalPolicy: "never",
  sandbox: "read-only",
  baseInstructions: "You are a coding agent.",
  config: {
    "thread_unload_delay_secs": 0,
    "features.shell_snapshot": false,
    "agents.enabled": false,
    "features.multi_agent": false,
    "features.hooks": false,
    "features.memories": false,
    "web_search": "disabled",
    "skills.include_instructions": false,
    "skills.bundled.enabled": false,
    "features.goals": false,
    "features.view_image": false,
    "features.image_generation": false,
    "features.sleep_tool": false,
    "features.tool_suggest": false,
    "features.model_catalog_lookup": false,
    "tools.experimental_request_user_input.enabled": false,
  },
};

const [codex, agents, concurrency, deniedPath] = process.argv.slice(2);
if (!codex || !deniedPath) throw new Error("Name the Codex binary, two numbers of agents and a path to deny.");

const DENIAL = {
  project_doc_max_bytes: 0,
  default_permissions: ":read-only",
  permissions: { denying: { filesystem: { ":root": "read", [deniedPath]: "deny" } } },
};
const threadSettings = { ...LEAN_THREAD, config: { ...LEAN_THREAD.config, ...DENIAL } };

const server = spawn(codex, ["app-server"], { stdio: ["pipe", "pipe", "ignore"] });
const events = new EventEmitter().setMaxListeners(0);
const lines = new LineSplitter();
let lastId = 0;

server.stdout.on("data", (chunk) => {
  for (const { text: line } of lines.push(chunk)) {
    const { id, method, params, ...reply } = JSON.parse(line);
    if (!method) events.emit(`reply:${id}`, reply);
    else if (method === "turn/completed") events.emit(`done:${params.threadId}`, params.turn);
  }
});

function send(message: object): void {
  server.stdin.write(`${JSON.stringify(message)}\n`);
}

async function call<Result>(method: string, params: object): Promise<Result> {
  send({ id: ++lastId, method, params });
  const [{ result, error }] = await once(events, `reply:${lastId}`);
  if (error) throw new Error(`${method}: ${error.message}`);
  return result;
}

async function runAgent(index: number): Promise<void> {
  const { thread } = await call<{ thread: { id: string } }>("thread/start", { cwd: process.cwd(), ...threadSettings });
  const done = once(events, `done:${thread.id}`);
  await call("turn/start", {
    threadId: thread.id,
    input: [{ type: "text", text: `item ${index}` }],
    permissions: "denying",
  });
  const [{ status }] = await done;
  if (status !== "completed") throw new Error(`Agent ${index} ${status}.`);
  await call("thread/unsubscribe", { threadId: thread.id });
}

await call("initialize", { clientInfo: { name: "bare", version: "0" }, capabilities: { experimentalApi: true } });
send({ method: "initialized" });
const queue = Array(Number(agents)).keys();
await Promise.all(Array.from({ length: Number(concurrency) }, async () => {
  for (const index of queue) await runAgent(index);
}));
server.stdin.end();
