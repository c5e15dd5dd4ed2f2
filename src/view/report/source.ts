import { groupedBy } from "../../base/collections.ts";
import type { Json } from "../../base/json.ts";
import type { Success } from "../../journal/entries.ts";
import type { EventName, ProgressEvent } from "../events.ts";
import type { AgentAccount, RunAccount } from "../stored/account.ts";

/** What a report is made from. Large texts are read one at a time, as the page needs them. */
export interface ReportSource {
  run: RunAccount;
  /** The events that tell what the journal does not. */
  notes: ProgressEvent[];
  readPrompt(agent: AgentAccount): string;
  readResult(success: Success): Json;
}

/** The notes of one kind. */
export function notesNamed<Name extends EventName>(notes: ProgressEvent[], name: Name): ProgressEvent<Name>[] {
  return notes.filter(({ event }) => event === name) as ProgressEvent<Name>[];
}

/** A run's agents by phase, in the order of each phase's first call. */
export function phasesOf({ agents }: RunAccount): { title: string; agents: AgentAccount[] }[] {
  const groups = groupedBy(agents, ({ call }) => call.phase);
  const unnamed = groups.size === 1 ? "All agents" : "No phase";
  return [...groups].map(([title, agents]) => ({ title: title ?? unnamed, agents }));
}
