import type { Grants } from "../journal/entries.ts";

const WRITING: Record<Grants["agentFileWrite"], string> = {
  disabled: "cannot write files",
  enabled: "may write in their own worktrees",
  workspace: "may write in the project",
};

/** What a run's agents may do, as one sentence. */
export function describeGrants(grants: Grants): string {
  const powers = [
    "Agents read files and run sandboxed commands",
    WRITING[grants.agentFileWrite],
    grants.agentNetwork === "enabled" ? "may use the network" : "have no network",
    grants.agentWebSearch === "enabled" && "may search the web",
    grants.agentMcp.length > 0 && `may call the MCP servers ${grants.agentMcp.join(", ")}`,
    grants.agentTypes === "enabled" && "may take agent types",
    grants.nestedWorkflows === "enabled" && "may belong to nested workflows",
  ];
  return `${powers.filter(Boolean).join("; ")}.`;
}
