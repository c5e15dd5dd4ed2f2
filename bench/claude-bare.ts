// The speed floor for Claude agents: the same processes and tools, with no sandbox, guard, script, journal or checks.
//
//   node claude-bare.mjs AGENTS CONCURRENCY TOOLS_JSON ARGV…
import { spawn } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { LineSplitter } from "../src/base/lines.ts";

const [agents, concurrency, tools, command, ...args] = process.argv.slice(2);
if (!command) throw new Error("Name two numbers of agents, the tools, and the command line of Claude Code.");

const SERVER = { capabilities: { tools: {} }, serverInfo: { name: "bare", version: "0" } };

async function runAgent(index: number): Promise<void> {
  // As ours are, since Linux shares out a busy CPU by session.
  const child = spawn(command!, args, { stdio: ["pipe", "pipe", "ignore"], detached: true });
  const send = (line: object): boolean => child.stdin.write(`${JSON.stringify(line)}\n`);
  const lines = new LineSplitter();
  let answer = "";
  child.stdout.on("data", (chunk) => {
    for (const { text } of lines.push(chunk)) {
      const { type, request_id, request, result: said } = JSON.parse(text);
      if (type === "result") (answer = said, child.stdin.end());
      if (type !== "control_request") continue;
      const { id = 0, method, params } = request.message;
      const result = method === "initialize" ? { ...params, ...SERVER } : { tools: JSON.parse(tools!) };
      const response = { mcp_response: { jsonrpc: "2.0", id, result } };
      send({ type: "control_response", response: { subtype: "success", request_id, response } });
    }
  });
  const request = { subtype: "initialize", sdkMcpServers: ["host"], systemPrompt: ["You are a coding agent."] };
  send({ type: "control_request", request_id: "1", request });
  send({ type: "user", message: { role: "user", content: `item ${index}` }, client_composed: true });
  await once(child, "close");
  if (!answer.startsWith("echo:")) throw new Error(`Agent ${index} gave no answer: ${answer}`);
}

const queue = Array(Number(agents)).keys();
await Promise.all(Array.from({ length: Number(concurrency) }, async () => {
  for (const index of queue) await runAgent(index);
}));
