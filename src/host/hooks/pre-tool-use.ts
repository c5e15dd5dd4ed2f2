import { openJobs } from "../../relay/record/thread-index.ts";
import type { HookCall } from "./definitions.ts";
import { awaitedByGoal } from "./ended-jobs.ts";
import { challenge } from "./foreground.ts";
import { goalContinuationRule, LAUNCH_TURN_DENIAL, SUBAGENT_DENIAL } from "./policies.ts";
import { type HookedToolCall, readToolCall } from "./tool-call.ts";

function probesLaunchedJob({ threadId, turnId }: HookCall, { actions, searchesMemory }: HookedToolCall): boolean {
  const probes = actions.filter((action) => action.kind === "probe");
  if (!turnId || (!probes.length && !searchesMemory)) return false;
  // A job that has ended is no longer waited for: the agent may have been told to read it.
  return openJobs(threadId).some(({ record: { id, outcome, launchBoundary } }) =>
    launchBoundary?.turnId === turnId && !outcome && (searchesMemory || probes.some((probe) => (probe.id ?? id) === id))
  );
}

/** Codex tells a Goal's continuation that to wait is to poll, and no hook can speak before its first call. */
async function goalDenial(call: HookCall, { effect, actions, sleeps }: HookedToolCall): Promise<string | undefined> {
  if (effect !== "waits" || !(actions.length || sleeps)) return undefined;
  const running = awaitedByGoal(openJobs(call.threadId)).map(({ record }) => record);
  const isOfOthers = actions.some((action) =>
    action.kind === "probe" && action.id && !running.some(({ id }) => id === action.id)
  );
  if (!running.length || isOfOthers) return undefined;
  return (await import("./turn.ts")).isContinuation(call) ? goalContinuationRule(running) : undefined;
}

async function denial(call: HookCall, tool: HookedToolCall): Promise<string | undefined> {
  if (call.isSubagent) return tool.actions.some(({ kind }) => kind === "launch") ? SUBAGENT_DENIAL : undefined;
  if (probesLaunchedJob(call, tool)) return LAUNCH_TURN_DENIAL;
  return await goalDenial(call, tool) ?? await challenge(call, tool);
}

/** Denies launches by a subagent, polling, and long work in the foreground. It rewrites nothing. */
export async function onPreToolUse(call: HookCall): Promise<string> {
  const tool = await readToolCall(call.payload);
  const permissionDecisionReason = tool && await denial(call, tool);
  if (!permissionDecisionReason) return "";
  const output = { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason };
  return JSON.stringify({ hookSpecificOutput: output });
}
