// The smallest MCP server: two tools, which name the server. It notes each start in the file that it is given.
import { appendFileSync } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline";

const [name, log] = process.argv.slice(2);
appendFileSync(log, `${name}\n`);

const answers = {
  "initialize": ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name, version: "1" },
  }),
  "tools/list": () => ({
    tools: ["who", "undo"].map((name) => ({ name, description: "Names the server", inputSchema: { type: "object" } })),
  }),
  "tools/call": () => ({ content: [{ type: "text", text: `I am ${name}` }] }),
};

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  const reply = answers[method] ? { result: answers[method](params) } : { error: { code: -32601, message: "unknown" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}
