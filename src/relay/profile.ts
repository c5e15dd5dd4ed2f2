import process from "node:process";
import { MAX_BATCH } from "./notice.ts";
import { completionModeOf, effectivePreferences } from "./preferences.ts";
import type { RelayRecord } from "./record.ts";
import type { Job } from "./read-record.ts";

/** Which policy the agent gets with a job's end. */
export type Profile = "report" | "inspect" | "goal";

/** Where the agent hears of the end: in a turn that the user sees, in one that they may not, or again after that. */
export type Occasion = "visible-turn" | "portable-turn" | "recap";

/** The profile of a job on an occasion. */
export function profileOf(record: RelayRecord, occasion: Occasion = "visible-turn"): Profile {
  const surface = record.ownerSurface ?? "unknown";
  // Elsewhere the portable turn has done the inspecting already.
  if (occasion === "recap" && surface !== "cli") return "report";
  if (record.goalMode) return "goal";
  const mode = record.completionMode ?? completionModeOf(process.env) ??
    effectivePreferences(record.codexHome).completionMode;
  if (mode !== "auto") return mode;
  return surface === "unknown" || (surface === "cli" && occasion === "portable-turn") ? "report" : "inspect";
}

/** The first job, and as many of the others as can be announced together with it. */
export function firstBatch(jobs: Job[], profile: (record: RelayRecord) => Profile = profileOf): Job[] {
  const kinds = jobs.map(({ record }) => `${record.goalMode} ${profile(record)}`);
  return jobs.filter((_, index) => kinds[index] === kinds[0]).slice(0, MAX_BATCH);
}
