import { sumOf } from "../../base/collections.ts";
import { counted } from "../../base/text.ts";
import { NO_SHORTFALL } from "../../engine/tally.ts";
import { shortfallPhrases } from "../envelope.ts";
import type { ProgressEvent } from "../events.ts";
import type { RunAccount } from "../stored/account.ts";
import { notesNamed } from "./source.ts";

/** How far a run's work can be taken as whole. Only a `good` one did all that its script asked. */
export interface Verdict {
  tone: "good" | "warning" | "bad" | "open";
  /** A word or two. */
  title: string;
  sentences: string[];
}

function shortfallOf({ agents }: RunAccount, notes: ProgressEvent[]): string[] {
  const failures = agents.flatMap(({ end }) => end?.kind === "workflow.agent.failed" ? end : []);
  const count = sumOf(agents, ({ end }) => end?.refusedWrites ?? 0);
  const [ending] = [...notesNamed(notes, "workflow.completed"), ...notesNamed(notes, "workflow.failed")];
  const unfinished = agents.filter(({ status }) => status === "interrupted").length;
  const phrases = shortfallPhrases({
    ...NO_SHORTFALL,
    failedAgentCount: failures.length,
    droppedItemCount: notesNamed(notes, "workflow.item.dropped").length,
    refusedWrites: count ? { count, agents: [], allowWith: ending?.refusedWrites?.allowWith ?? null } : null,
    budgetExhausted: failures.some(({ overBudget }) => overBudget),
  });
  return unfinished ? [...phrases, `${counted(unfinished, "agent")} did not finish`] : phrases;
}

/** What the top of a report says. */
export function verdictOf(run: RunAccount, notes: ProgressEvent[]): Verdict {
  const { status, end } = run;
  const shortfall = shortfallOf(run, notes).join(", ").replace(/^./, (first) => first.toUpperCase());
  const verdict = (tone: Verdict["tone"], title: string, ...sentences: string[]): Verdict => (
    { tone, title, sentences: shortfall ? [...sentences, `${shortfall}.`] : sentences }
  );
  if (status === "running") return verdict("open", "Still running", "This page is a snapshot, and has no result.");
  if (!end) return verdict("bad", "Interrupted", "Its process died before the run ended, so there is no result.");
  if (end.kind === "workflow.run.failed") {
    return status === "cancelled"
      ? verdict("warning", "Cancelled", end.message, "There is no result.")
      : verdict("bad", "Failed", "There is no result.");
  }
  if (shortfall) return verdict("warning", "Partial result");
  return notesNamed(notes, "workflow.completed").length
    ? verdict("good", "Completed")
    : verdict("warning", "Completed, perhaps in part", "Its events are gone, and only they tell of dropped items.");
}
