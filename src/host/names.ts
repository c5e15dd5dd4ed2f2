/** What the MCP server is called in Codex's configuration, and so in the names of its tools. */
export const SERVER_NAME = "ultracode";

/** The tool that answers hooks. */
export const HOOK_TOOL = "hook";

/** What a hook's `tool_name` begins with for a tool of the server, installed by a plugin or by hand. */
export const TOOL_PREFIX: string = `mcp__${SERVER_NAME}__`;

/** The tools that start a job. */
export const LAUNCH_TOOLS: string[] = ["process_start", "process_rerun", "workflow_run", "workflow_answer"];

/** The tools that look at a job. */
export const PROBE_TOOLS: string[] = ["job_status", "job_tail", "job_result"];
