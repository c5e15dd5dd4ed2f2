import { NO_USAGE } from "../backends/backend.ts";
import type { Json } from "../base/json.ts";
import type { AgentReport } from "../journal/entries.ts";
import type { AgentRef } from "../view/events.ts";
import type { Profile } from "./profile.ts";

/** One `agent()` call of this attempt. */
export interface Agent {
  ref: AgentRef;
  callKey: string;
  prompt: string;
  schema: Json | undefined;
  profile: Profile;
  transcriptId: string;
  /** What it has done so far. */
  report: AgentReport;
  /** When it left the queue. */
  dispatchedAt?: number;
}

/** The report of an agent that has done nothing. */
export function emptyReport(): AgentReport {
  return { usage: NO_USAGE, toolCalls: 0, repairs: 0, refusedWrites: 0, preservedWorktrees: [] };
}
