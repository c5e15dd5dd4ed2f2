import { isObject } from "../../base/json.ts";
import type { SimpleCommand } from "../../base/shell.ts";
import { LAUNCH_TOOLS, PROBE_TOOLS, TOOL_PREFIX } from "../names.ts";
import type { Effect } from "./definitions.ts";

/** Something that a tool call does to a job of ours. */
export type JobAction =
  | { kind: "launch" }
  /** Without an `id` it looks at the newest job, or at all. `consumes` is a `result` without `--peek`. */
  | { kind: "probe"; id: string | undefined; waits: boolean; consumes: boolean };

/** What the rules need to know of a tool call, be it a shell command or one of our MCP tools. */
export interface HookedToolCall {
  actions: JobAction[];
  effect: Effect;
  /** The parts of a shell command that may be long. */
  doubtful?: SimpleCommand[];
  sleeps?: boolean;
  isMarkedForeground?: boolean;
  searchesMemory?: boolean;
}

/** Reads the call in a payload. Undefined for any other tool, and for a command that cannot be parsed. */
export async function readToolCall(payload: Record<string, unknown>): Promise<HookedToolCall | undefined> {
  const input = isObject(payload.tool_input) ? payload.tool_input : {};
  const isOneOf = (tools: string[]): boolean => tools.some((tool) => payload.tool_name === TOOL_PREFIX + tool);
  if (isOneOf(LAUNCH_TOOLS)) {
    return { actions: (input.mode ?? "run") === "run" ? [{ kind: "launch" }] : [], effect: "acts" };
  }
  if (isOneOf(PROBE_TOOLS)) {
    const id = typeof input.id === "string" ? input.id : undefined;
    const consumes = isOneOf(["job_result"]) && !input.peek;
    return { actions: [{ kind: "probe", id, waits: Boolean(input.wait), consumes }], effect: "waits" };
  }
  if (payload.tool_name !== "Bash" || typeof input.command !== "string") return undefined;
  return (await import("./shell/mod.ts")).readShellCall(input.command);
}
