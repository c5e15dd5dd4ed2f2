import type { CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { HOOK_EVENTS } from "../hooks/definitions.ts";
import { handleHook } from "../hooks/mod.ts";
import { HOOK_TOOL } from "../names.ts";

/** Adds the tool behind the plugin's hooks. Its input is the event's name and the fields of its payload. */
export function registerHookTool(server: McpServer): void {
  server.registerTool(HOOK_TOOL, {
    description: "Answers Codex's hooks. Not for the model.",
    inputSchema: z.looseObject({ event: z.enum(HOOK_EVENTS) }),
    annotations: { readOnlyHint: false, destructiveHint: false, openWorldHint: false },
    // Codex leaves a tool out of the model's list unless this names "model".
    _meta: { ui: { visibility: [] } },
  }, async ({ event, ...payload }, { mcpReq: { _meta: meta = {} } }): Promise<CallToolResult> => {
    // Only a call that the model makes has an id.
    if (meta.callId) return { isError: true, content: [{ type: "text", text: "Only Codex's hooks call this tool." }] };
    // Codex fails a hook whose input names an absent field, so a subagent is told by its thread instead.
    const agentId = meta.threadId === payload.session_id ? undefined : meta.threadId;
    return { content: [{ type: "text", text: await handleHook(event, { ...payload, agent_id: agentId }) }] };
  });
}
