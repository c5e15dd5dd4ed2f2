// The least MCP server that starts confined jobs, so that the sandbox state under test is the real Codex's.
import { appendFileSync } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline";
import { rerunProcessJob, startProcessJob } from "../../../src/jobs/process/start.ts";

const tool = { name: "launch", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } };
const capabilities = { tools: {}, experimental: { "codex/sandbox-state": {} } };

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const reply = (body: object) => console.log(JSON.stringify({ jsonrpc: "2.0", id, ...body }));
  if (method === "initialize") {
    const { protocolVersion } = params;
    reply({ result: { protocolVersion, capabilities, serverInfo: { name: "jobs", version: "1" } } });
  } else if (method === "tools/list") reply({ result: { tools: [tool] } });
  else if (method === "tools/call") {
    const { _meta: meta, arguments: { rerun, ...request } } = params;
    const confinement = { ...meta["codex/sandbox-launcher"], sandboxState: meta["codex/sandbox-state"] };
    const launch = { env: { ...process.env }, caller: meta, flags: { noNotify: true }, confinement };
    const { job } = await (rerun ? rerunProcessJob(rerun, launch) : startProcessJob(request, launch));
    appendFileSync(process.argv[2], `${JSON.stringify(job)}\n`);
    reply({ result: { content: [] } });
  } else if (id !== undefined) reply({ error: { code: -32601, message: "No such method" } });
}
