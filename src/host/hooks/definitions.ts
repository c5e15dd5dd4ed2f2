import { AGENT_VARIABLE } from "../../base/product.ts";
import { VARIABLE_PREFIX } from "../../relay/variables.ts";
import { LAUNCH_TOOLS, PROBE_TOOLS, TOOL_PREFIX } from "../names.ts";

/** What a `hooks.json` needs to say of one hook. */
export interface HookDefinition {
  /** A regular expression over `tool_name`. Without one the hook always runs. */
  matcher?: string;
  timeoutSeconds: number;
  statusMessage: string;
  /** The payload fields that it reads, all of which Codex always sends. */
  fields: readonly string[];
}

/** The four hooks, by event. */
export const HOOKS = {
  UserPromptSubmit: { timeoutSeconds: 20, statusMessage: "Checking background jobs", fields: ["session_id", "prompt"] },
  PreToolUse: {
    matcher: `^(Bash|${TOOL_PREFIX}(${[...LAUNCH_TOOLS, ...PROBE_TOOLS].join("|")}))$`,
    timeoutSeconds: 5,
    statusMessage: "Checking for long work",
    fields: ["session_id", "turn_id", "tool_name", "tool_input"],
  },
  PostToolUse: {
    timeoutSeconds: 20,
    statusMessage: "Checking background jobs",
    fields: ["session_id", "turn_id", "tool_name", "tool_input", "tool_response"],
  },
  Stop: { timeoutSeconds: 20, statusMessage: "Checking background jobs", fields: ["session_id"] },
} as const satisfies Record<string, HookDefinition>;

/** The name of an event that we hook. */
export type HookEvent = keyof typeof HOOKS;

/** The events that we hook. */
export const HOOK_EVENTS = Object.keys(HOOKS) as HookEvent[];

/** The environment variables that hooks read. An MCP server gets only those that its `env_vars` lists. */
export const HOOK_VARIABLES: string[] = [
  "CODEX_HOME",
  "ULTRACODE_FOR_CODEX_HOME",
  AGENT_VARIABLE,
  ...["NOTIFICATION_RELAY", "COMPLETION_MODE", "CODEX_BIN"].map((name) => VARIABLE_PREFIX + name),
];

/** One call of a hook. */
export interface HookCall {
  /** The root thread, also in a subagent. */
  threadId: string;
  turnId: string | undefined;
  isSubagent: boolean;
  /** The turn runs in an app-server that a notifier started. */
  isRelayTurn: boolean;
  /** In epoch milliseconds: shortly before Codex stops waiting. */
  deadline: number;
  payload: Record<string, unknown>;
}
