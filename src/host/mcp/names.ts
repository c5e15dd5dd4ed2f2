/** What the server is called in Codex's configuration, and so in the names of its tools. */
export const SERVER_NAME = "ultracode";

/** The tool that answers hooks. */
export const HOOK_TOOL = "hook";
