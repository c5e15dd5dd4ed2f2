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

/** How long a hook may work. Stop may also wait, for as long as its timeout allows. */
export const WORKING_SECONDS = 20;

const OF_TURN = ["session_id", "turn_id", "transcript_path"] as const;
const OF_TOOL = [...OF_TURN, "cwd", "tool_use_id", "tool_name", "tool_input"] as const;
const CHECKING = "Checking background jobs";

/** The four hooks, by event. */
export const HOOKS = {
  UserPromptSubmit: { timeoutSeconds: WORKING_SECONDS, statusMessage: CHECKING, fields: [...OF_TURN, "prompt"] },
  PreToolUse: {
    matcher: `^(Bash|${TOOL_PREFIX}(${[...LAUNCH_TOOLS, ...PROBE_TOOLS].join("|")}))$`,
    timeoutSeconds: 5,
    statusMessage: "Checking for long work",
    fields: OF_TOOL,
  },
  PostToolUse: { timeoutSeconds: WORKING_SECONDS, statusMessage: CHECKING, fields: [...OF_TOOL, "tool_response"] },
  Stop: { timeoutSeconds: 86_400, statusMessage: CHECKING, fields: OF_TURN },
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
  /** Codex has stopped waiting, as at an interrupt. */
  signal?: AbortSignal;
  /** The Codex that calls, where it says so. */
  codexCommand?: string;
  payload: Record<string, unknown>;
}

/** The share of a hook's time after which it begins nothing that its answer must follow. */
const USABLE_SHARE = 0.75;

/** The `deadline` of a hook that may take this long from now. */
export function deadlineIn(seconds: number): number {
  return Date.now() + seconds * 1000 * USABLE_SHARE;
}

const EFFECTS = ["acts", "reads", "waits"] as const;

/** The most that a call does: it may change something, it only reads, or it only passes time and looks at jobs. */
export type Effect = typeof EFFECTS[number];

/** The effect of several things together. */
export function strongest(effects: Effect[]): Effect {
  return EFFECTS.find((effect) => effects.includes(effect)) ?? "waits";
}
