/** Where a script came from. */
export type WorkflowSource = "inline" | "file" | "script_path" | "project" | "user" | "plugin" | "built_in";

/** How an attempt ended. `interrupted` means that its process died. */
export type EndState = "completed" | "failed" | "cancelled" | "interrupted";

/** The power that the user gave a run. */
export interface Grants {
  agentFileWrite: "disabled" | "enabled" | "workspace";
  agentNetwork: "disabled" | "enabled";
  agentWebSearch: "disabled" | "enabled";
  agentMcp: string[];
  agentTypes: "disabled" | "enabled";
  nestedWorkflows: "disabled" | "enabled";
}
