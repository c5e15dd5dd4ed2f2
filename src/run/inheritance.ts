import { basename } from "node:path";
import { WorkflowError } from "../base/errors.ts";
import { canonicalJson, type Json } from "../base/json.ts";
import type { AttemptSetup } from "../engine/context.ts";
import { isFailure, type Runtime } from "../journal/entries.ts";
import { type HistoryData, NO_HISTORY } from "../journal/history.ts";
import { type Legacy, readLegacy } from "../journal/inherit.ts";
import { historyToResume } from "../journal/resume.ts";
import type { NewAttempt } from "../journal/store.ts";
import { readTranscripts } from "../journal/transcripts.ts";
import { argsOf } from "../journal/values.ts";
import type { EventFields } from "../view/events.ts";
import { removeLeftovers } from "./leftovers.ts";
import { idleLatestAttempt } from "./resume/source-run.ts";

/** What an attempt gets from the one before it. */
export interface Inheritance extends Pick<AttemptSetup, "history" | "transcripts" | "attemptIndex"> {
  resumes?: NewAttempt["resumes"];
  resumedFrom: EventFields["workflow.started"]["resumedFrom"];
  /** The workspace when the first attempt started, since results from then may still be reused. */
  fingerprint?: Json;
}

/** What the first attempt gets. */
export const NO_INHERITANCE: Inheritance = {
  history: NO_HISTORY,
  transcripts: new Map(),
  attemptIndex: 0,
  resumedFrom: null,
};

/** The choices whose change is an edit. */
export interface Edition extends Pick<Runtime, "model" | "reasoningEffort" | "dialect" | "budget"> {
  scriptHash: string;
  args: Json | undefined;
}

function editionOf(directory: string, { start }: Legacy): Edition {
  const { model, reasoningEffort, dialect, budget } = start.runtime;
  return { scriptHash: start.scriptHash, args: argsOf(directory, start), model, reasoningEffort, dialect, budget };
}

async function transcriptsWithoutWorktree({ worktrees }: HistoryData): Promise<Set<string>> {
  if (!worktrees.length) return new Set();
  const { worktreeExists } = await import("../workspace/worktree/worktree.ts");
  return new Set(worktrees.filter(({ worktree }) => !worktreeExists(worktree)).map((made) => made.transcriptId));
}

function unfinishedTranscripts(directory: string, { calls }: HistoryData): Inheritance["transcripts"] {
  const ids = calls.flatMap(({ ending, agent }) => ending ? [] : agent?.transcriptId ?? []);
  return new Map([...readTranscripts(directory, ids)].map(([id, lines]) => [id, {
    items: lines.flatMap((line) => line.type === "item" ? [line.item] : []),
    refusedWrites: lines.filter((line) => line.type === "tool" && line.tool.writeRefused).length,
  }]));
}

/** Reads all that the attempt in `directory` has paid for. */
export async function inheritFrom(directory: string, edition: Edition): Promise<Inheritance> {
  // The script and the budget were taken from this attempt, and would undo what a newer one changed.
  if (idleLatestAttempt(directory) !== directory) {
    throw new WorkflowError("workflow_resume_running", `Another resume of ${basename(directory)} got in first.`);
  }
  const legacy = readLegacy(directory);
  const { start, endState } = legacy;
  await removeLeftovers(directory, legacy);
  const history = historyToResume(directory, legacy, {
    isEdit: canonicalJson(edition) !== canonicalJson(editionOf(directory, legacy)),
    budget: edition.budget,
    lostTranscripts: await transcriptsWithoutWorktree(legacy.history),
  });
  const reusableAgentCount = history.calls.filter(({ agent, ending }) => agent && ending && !isFailure(ending)).length;
  return {
    history,
    transcripts: unfinishedTranscripts(directory, history),
    attemptIndex: start.attemptIndex + 1,
    resumes: { directory, historyHash: start.historyHash, history },
    resumedFrom: { runId: start.runId, endState, reusableAgentCount },
    fingerprint: start.runtime.workspaceFingerprint,
  };
}
