import type { RunOptions } from "../settings/types.ts";
import type { AgentTypes } from "../workflows/agent-types.ts";

/** The project's agent types, if the run may use them. Only then are their parsers loaded. */
export async function agentTypesFor(cwd: string, options: RunOptions): Promise<AgentTypes> {
  if (options.agentTypes === "disabled") return { types: new Map(), warnings: [] };
  return (await import("../workflows/agent-types.ts")).loadAgentTypes(cwd);
}
