import { openJobs } from "../../relay/record/thread-index.ts";
import type { HookCall } from "./definitions.ts";
import { FOREGROUND_CHECK, LAUNCH_TURN_DENIAL, SUBAGENT_DENIAL } from "./policies.ts";
import { type HookedToolCall, readToolCall } from "./tool-call.ts";

function probesLaunchedJob({ threadId, turnId }: HookCall, { actions, searchesMemory }: HookedToolCall): boolean {
  const probes = actions.filter((action) => action.kind === "probe");
  if (!turnId || (!probes.length && !searchesMemory)) return false;
  // A job that has ended is no longer waited for: the agent may have been told to read it.
  return openJobs(threadId).some(({ record: { id, outcome, launchBoundary } }) =>
    launchBoundary?.turnId === turnId && !outcome && (searchesMemory || probes.some((probe) => (probe.id ?? id) === id))
  );
}

async function denial(call: HookCall, tool: HookedToolCall): Promise<string | undefined> {
  if (probesLaunchedJob(call, tool)) return LAUNCH_TURN_DENIAL;
  const isChallenged = tool.mayRunLong && (call.isSubagent || !tool.isMarkedForeground) &&
    (await import("../../relay/preferences.ts")).effectivePreferences().foregroundCheck;
  if (call.isSubagent && (isChallenged || tool.actions.some(({ kind }) => kind === "launch"))) return SUBAGENT_DENIAL;
  return isChallenged ? FOREGROUND_CHECK : undefined;
}

/** Denies polling in a launch turn, launches by a subagent, and long work in the foreground. It rewrites nothing. */
export async function onPreToolUse(call: HookCall): Promise<string> {
  const tool = await readToolCall(call.payload);
  const permissionDecisionReason = tool && await denial(call, tool);
  if (!permissionDecisionReason) return "";
  const output = { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason };
  return JSON.stringify({ hookSpecificOutput: output });
}
