// The foreground check: which commands to challenge, and learning from those that run.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { stateRoot } from "../../base/homes.ts";
import { isCodexId, type Job } from "../../relay/record/record.ts";
import type { HookCall } from "./definitions.ts";
import { FOREGROUND_CHECKS } from "./policies.ts";
import type { CommandTiming } from "./timings.ts";
import { type HookedToolCall, readToolCall } from "./tool-call.ts";

function startFile({ payload: { tool_use_id: id } }: HookCall): string | undefined {
  return isCodexId(id) ? join(stateRoot(), "timings", "running", id) : undefined;
}

async function timingOf({ payload: { cwd } }: HookCall, tool?: HookedToolCall): Promise<CommandTiming | undefined> {
  if (!tool?.doubtful?.length || typeof cwd !== "string") return undefined;
  if (!(await import("../../relay/preferences.ts")).effectivePreferences().foregroundCheck) return undefined;
  return new (await import("./timings.ts")).CommandTiming(cwd, tool.doubtful);
}

/** A job needs a thread that can be woken. It stays in the sandbox, and so cannot stand in for a command that leaves it. */
async function couldBeJob(call: HookCall, { doubtful = [] }: HookedToolCall): Promise<boolean> {
  const { canBeWoken, isEscalated } = await import("./turn.ts");
  if (!canBeWoken(call) || isEscalated(call)) return false;
  const commands = doubtful.map(({ program, args }) => [program, ...args]);
  return !await (await import("../rules.ts")).isRuledOn(commands, String(call.payload.cwd), call.codexCommand);
}

/** Why a command is not to run yet. If it is to run, its clock starts. */
export async function challenge(call: HookCall, tool: HookedToolCall): Promise<string | undefined> {
  const timing = await timingOf(call, tool);
  if (!timing) return undefined;
  const { doubt } = timing;
  if (doubt && !tool.isMarkedForeground && await couldBeJob(call, tool)) {
    // Read afresh, since a call beside this one may have written meanwhile.
    (await timingOf(call, tool))?.asked();
    return FOREGROUND_CHECKS[doubt];
  }
  const file = startFile(call);
  if (file) (await import("./timings.ts")).noteStart(file);
}

/** Remembers how long a command took, if its clock was started. */
export async function learnFromRun(call: HookCall): Promise<void> {
  const file = startFile(call);
  if (!file || !existsSync(file)) return;
  const elapsedMs = (await import("./timings.ts")).takeElapsed(file);
  if (elapsedMs !== undefined) (await timingOf(call, await readToolCall(call.payload)))?.ran(elapsedMs);
}

/** Remembers that a command was made a job, whose length then counts as its own. */
export async function learnFromLaunch(call: HookCall, { directory, record: { id } }: Job): Promise<void> {
  if (!id.startsWith("job-") || !existsSync(join(directory, "job.json"))) return;
  const { readProcessRecord } = await import("../../jobs/process/record.ts");
  const { commandOf } = await import("../../jobs/process/view.ts");
  const tool_input = { command: commandOf(readProcessRecord(directory)) };
  (await timingOf(call, await readToolCall({ tool_name: "Bash", tool_input })))?.runsAs(id);
}
