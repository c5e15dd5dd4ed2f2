import type { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { LineSplitter } from "../src/base/lines.ts";
import { AppServerClient } from "../src/codex/client.ts";

interface ToolResult {
  isError?: boolean;
  content: { text: string }[];
}

interface Methods {
  "initialize": { params: object; result: unknown };
  "tools/list": { params: object; result: { tools: { name: string; annotations: Record<string, boolean> }[] } };
  "tools/call": { params: { name: string; arguments: object; _meta?: object }; result: ToolResult };
}

/** A connection to a stdio MCP server, which ends the server when it is disposed of. */
export type McpClient = AppServerClient<Methods> & AsyncDisposable;

/** Starts a stdio MCP server and opens a session with it, for tests and benchmarks that go around Codex. */
export async function connectMcp(argv: string[], cwd: string, env: Record<string, string>): Promise<McpClient> {
  // Through `env`, because Deno runs itself in place of a child named `node`.
  const child = spawn("env", argv, { cwd, env, stdio: ["pipe", "pipe", "inherit"] });
  const client = new AppServerClient<Methods>({
    send: (message) => void child.stdin.write(`{"jsonrpc":"2.0",${message.slice(1)}\n`),
    close: () => void child.stdin.end(),
  });
  const closed = once(child, "close").then(() => client.end("The MCP server exited."));
  const lines = new LineSplitter();
  child.stdout.on("data", (chunk: Buffer) => [...lines.push(chunk)].forEach(({ text }) => client.receive(text)));
  const clientInfo = { name: "bare", version: "1" };
  await client.request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  return Object.assign(client, {
    [Symbol.asyncDispose](): Promise<void> {
      client.end("The session is over.");
      return closed;
    },
  });
}
