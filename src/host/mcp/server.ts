import { parse } from "node:path";
import process from "node:process";
import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";
import { messageOf } from "../../base/errors.ts";
import { codexHome, stateRoot } from "../../base/homes.ts";
import { VERSION } from "../../base/product.ts";
import { HOOK_EVENTS } from "../hooks/definitions.ts";
import { HOOK_TOOL, SERVER_NAME } from "../names.ts";
import { JOB_TOOLS } from "./job-tools.ts";
import { PROCESS_TOOLS } from "./process-tools.ts";
import { nameParameters, reworded } from "./terms.ts";
import { bounded, codexNamedIn } from "./tool.ts";
import { WORKFLOW_TOOLS } from "./workflow-tool.ts";

/** Adds the tool behind the plugin's hooks. Its input is the event's name and the fields of its payload. */
function registerHookTool(server: McpServer): void {
  server.registerTool(HOOK_TOOL, {
    description: "Answers Codex's hooks. Not for the model.",
    inputSchema: z.looseObject({ event: z.enum(HOOK_EVENTS) }),
    annotations: { readOnlyHint: false, destructiveHint: false, openWorldHint: false },
    // Codex leaves a tool out of the model's list unless this names "model".
    _meta: { ui: { visibility: [] } },
  }, async ({ event, ...payload }, { mcpReq: { _meta: meta = {}, signal } }): Promise<CallToolResult> => {
    // Only a call that the model makes has an id.
    if (meta.callId) return { isError: true, content: [{ type: "text", text: "Only Codex's hooks call this tool." }] };
    // Codex fails a hook whose input names an absent field, so a subagent is told by its thread instead.
    const agentId = meta.threadId === payload.session_id ? undefined : meta.threadId;
    const { handleHook } = await import("../hooks/mod.ts");
    const link = { signal, codexCommand: codexNamedIn(meta) };
    return { content: [{ type: "text", text: await handleHook(event, { ...payload, agent_id: agentId }, link) }] };
  });
}

/** Often all that the model sees of this server until it looks for a tool. */
const INSTRUCTIONS = "Run long commands (builds, test suites) and multi-agent workflows in the background; " +
  "this conversation is woken when they end.";

/** A hook's input holds another tool's whole response, and a message over the limit would end the connection. */
const MAX_MESSAGE_BYTES = 256 * 1024 * 1024;

function createServer(defaultCwd: string): McpServer {
  const capabilities = { experimental: { "codex/sandbox-state": {} } };
  const server = new McpServer({ name: SERVER_NAME, version: VERSION }, { capabilities, instructions: INSTRUCTIONS });
  for (const { name, description, annotations, input, run } of [...PROCESS_TOOLS, ...WORKFLOW_TOOLS, ...JOB_TOOLS]) {
    nameParameters(Object.keys(input.shape));
    server.registerTool(name, { description, annotations, inputSchema: input }, async (given, { mcpReq }) => {
      const reply = (text: string): CallToolResult => ({ content: [{ type: "text", text }] });
      try {
        const { callerFrom } = await import("./caller.ts");
        return reply(JSON.stringify(await run(given, callerFrom(mcpReq._meta, defaultCwd), mcpReq.signal)));
      } catch (error) {
        const { RuleRefusal } = await import("../rules.ts");
        const message = error instanceof RuleRefusal ? error.message : reworded(messageOf(error));
        return { ...reply(bounded(message)), isError: true };
      }
    });
  }
  registerHookTool(server);
  return server;
}

/** Serves MCP on stdin and stdout, for as long as stdin is open. */
export function serve(): void {
  const defaultCwd = process.cwd();
  Object.assign(process.env, { CODEX_HOME: codexHome(), ULTRACODE_FOR_CODEX_HOME: stateRoot() });
  // A plugin's server starts in the plugin's directory, which an upgrade deletes.
  process.chdir(parse(defaultCwd).root);
  const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_MESSAGE_BYTES });
  serveStdio(() => createServer(defaultCwd), { transport });
}
