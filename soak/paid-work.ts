// Journals are read here as plain lines, so that a fault in the product's own reader cannot hide another.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../src/base/files.ts";
import type { ProgressEvent } from "../src/view/events.ts";
import { jsonLines } from "../tests/support/world.ts";
import type { Scene } from "./scene.ts";

/** A journal's or an event's word that an agent has its answer. */
interface Ending {
  label: string;
  at: number;
  text: string;
}

function journalIn(runDirectory: string): ReturnType<typeof jsonLines> {
  return jsonLines(readFileSync(join(runDirectory, "journal.jsonl"), "utf8"));
}

function journaledEndings(runDirectory: string): Ending[] {
  const entries = journalIn(runDirectory);
  return entries.filter(({ kind }) => kind === "workflow.agent.completed").map((entry) => ({
    label: entries.find(({ agentCallKey }) => agentCallKey === entry.agentCallKey).label,
    at: Date.parse(entry.recordedAt),
    text: JSON.stringify(entry.result),
  }));
}

/** The label of the agent behind each response whose cost some attempt has journaled. */
function paidResponses(events: ProgressEvent[]): string[] {
  const entries = events.flatMap((event) => event.event === "workflow.started" ? journalIn(event.runDirectory) : []);
  const labels = new Map(entries.filter(({ label }) => label).map(({ agentCallKey, label }) => [agentCallKey, label]));
  return entries.filter(({ kind, isUnknown }) => kind === "workflow.agent.spent" && !isUnknown)
    .map(({ agentCallKey }) => labels.get(agentCallKey));
}

function endingsIn(event: ProgressEvent): Ending[] {
  if (event.event === "workflow.started") return journaledEndings(event.runDirectory);
  if (event.event !== "workflow.agent.completed") return [];
  return [{ label: event.label, at: Date.parse(event.at), text: event.resultPreview }];
}

/**
 * An agent is repeated if it reached the model after its ending was journaled or reported by an event. Its result is
 * lost unless the workflow's result holds an answer that the model gave it, and that every such ending names.
 */
export function checkAgents(
  { provider, tally }: Scene,
  labels: string[],
  events: ProgressEvent[],
  answers: Record<string, string>,
): void {
  const [allEndings, paid] = [events.flatMap(endingsIn), paidResponses(events)];
  for (const label of labels) {
    const endings = allEndings.filter((ending) => ending.label === label);
    const { requestTimes = [], answers: given = [], points } = provider.agents.get(label) ?? {};
    const answer = answers[label] ?? "nothing";
    const endedAt = Math.min(...endings.map(({ at }) => at));
    if (requestTimes.some((at) => at > endedAt)) tally.fault("agents repeated", label);
    else tally.did("answers in flight at a blow, and asked for again", Math.max(0, given.length - 1));
    if (paid.filter((one) => one === label).length > (points?.size ?? 0)) {
      tally.fault("responses that had arrived, bought again", label);
    }
    if (!given.includes(answer) || !endings.length || endings.some(({ text }) => !text.includes(answer))) {
      tally.fault("results lost", `${label} gave ${answer} after the endings ${endings.map(({ text }) => text)}`);
    }
    tally.did("agents");
  }
}

/** What each writer wrote is in the worktree that the finished run reports for it. */
export function checkWorktrees({ tally, keptWorktrees }: Scene, writers: string[], events: ProgressEvent[]): void {
  const kept = events.flatMap((event) => event.event === "workflow.completed" ? event.preservedWorktrees : []);
  keptWorktrees.push(...kept.map(({ path }) => path));
  const written = kept.map(({ path }) => unlessMissing(() => readFileSync(join(path, "work.txt"), "utf8")));
  for (const label of writers) {
    if (written.some((text) => text?.startsWith(`${label}\n${label}`))) tally.fault("side effects repeated", label);
    else if (!written.includes(`${label}\n`)) tally.fault("results lost", `no worktree holds the work of ${label}`);
    tally.did("agents that wrote in a worktree");
  }
}

/** Each chain of builders shares a named worktree, in which a command follows each. No such command runs once it has ended. */
export async function checkBuilders(
  { tally, world }: Scene,
  chains: string[][],
  events: ProgressEvent[],
  answers: Record<string, string>,
): Promise<void> {
  const ended = new Set<string>();
  for (const event of events) {
    if (event.event === "workflow.command.completed") ended.add(event.label);
    if (event.event === "workflow.command.started" && ended.has(event.label)) {
      tally.fault("agents repeated", `the command of ${event.label}`);
    }
  }
  const patch = chains.flat().length ? (await world.cli("worktrees", "diff", events.at(-1)!.runId!)).stdout : "";
  for (const chain of chains) {
    for (const [index, label] of chain.entries()) {
      const isWhole = chain.slice(0, index + 1).every((earlier) =>
        answers[`${label} saw`]?.includes(`${earlier}.built`)
      );
      if (!isWhole || !patch.includes(`b/${label}.built`) || !patch.includes(`b/${label}.tested`)) {
        tally.fault("results lost", `the named worktree of ${label} lacks some work`);
      }
      if (patch.includes(`+${label}\n+${label}`)) tally.fault("side effects repeated", label);
      tally.did("agents on a thread in a named worktree, each with a command");
    }
  }
}
