import { type Failure, isFailure } from "./entries.ts";
import type { HistoryData, PastCall } from "./history.ts";
import { shortKey } from "./identity.ts";
import type { Legacy } from "./inherit.ts";
import { readValueText, resultOf } from "./values.ts";

/** How a new attempt differs from the one that it resumes. */
export interface Resumption {
  /** The script, its args, its models or its budget changed. */
  isEdit: boolean;
  budget: number | null;
  /** Transcripts that cannot be continued, because their worktree is gone. */
  lostTranscripts: ReadonlySet<string>;
}

function failureToRetry(call: PastCall, legacy: Legacy, { budget }: Resumption): Failure | undefined {
  const { ending, agent } = call;
  if (!ending || !isFailure(ending) || ending.reason === "workflow_agent_skipped" || agent?.isSuperseded) return;
  // With nothing left to spend, a new try could only be refused.
  if (agent && budget !== null && legacy.history.spent >= budget) return;
  return legacy.endedByItself || ending.overBudget ? ending : undefined;
}

function withoutTranscript(call: PastCall): PastCall {
  return call.agent ? { ...call, agent: { ...call.agent, transcriptId: undefined } } : call;
}

/** The history for a new attempt: which failures get another try, and which timers must then run again. */
export function historyToResume(directory: string, legacy: Legacy, resumption: Resumption): HistoryData {
  const retried = new Set<string>();
  const calls = legacy.history.calls.map((past): PastCall => {
    let call: PastCall = resumption.isEdit ? { ...past, predatesEdit: true } : past;
    const failure = failureToRetry(call, legacy, resumption);
    if (failure) {
      retried.add(shortKey(call.callKey));
      call = { ...call, ending: undefined };
    }
    // Damage must be found before anything is spent.
    if (call.ending && "resultHash" in call.ending) readValueText(directory, call.ending.resultHash);
    const isLost = !call.ending && resumption.lostTranscripts.has(call.agent?.transcriptId ?? "");
    return isLost ? withoutTranscript(call) : call;
  });

  const overtookARetry = ({ agent, ending }: PastCall): boolean => {
    const result = retried.size && !agent && ending && !isFailure(ending) && resultOf(directory, ending);
    return Array.isArray(result) && result.some((key) => retried.has(key as string));
  };
  return { ...legacy.history, calls: calls.map((call) => overtookARetry(call) ? { callKey: call.callKey } : call) };
}
