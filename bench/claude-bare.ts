// The speed floor for Claude agents: the same processes, with no sandbox, guard, script, journal or checks.
//
//   node claude-bare.mjs AGENTS CONCURRENCY ARGV…
import { spawn } from "node:child_process";
import { once } from "node:events";
import process from "node:process";

const [agents, concurrency, command, ...args] = process.argv.slice(2);
if (!command) throw new Error("Name two numbers of agents, and the command line of Claude Code.");

async function runAgent(index: number): Promise<void> {
  const child = spawn(command!, args, { stdio: ["pipe", "pipe", "ignore"], detached: true });
  const lines = [
    {
      type: "control_request",
      request_id: "1",
      request: { subtype: "initialize", systemPrompt: ["You are an agent."] },
    },
    { type: "user", message: { role: "user", content: `item ${index}` }, client_composed: true },
  ];
  let output = "";
  child.stdin.write(lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  child.stdout.on("data", (chunk) => {
    // Left to end by itself, it takes longer.
    const hadEnded = output.includes('"type":"result"');
    if ((output += chunk).includes('"type":"result"') && !hadEnded) process.kill(-child.pid!, "SIGTERM");
  });
  await once(child, "close");
  if (!output.includes('"result":"echo:')) throw new Error(`Agent ${index} gave no answer.`);
}

const queue = Array(Number(agents)).keys();
await Promise.all(Array.from({ length: Number(concurrency) }, async () => {
  for (const index of queue) await runAgent(index);
}));
