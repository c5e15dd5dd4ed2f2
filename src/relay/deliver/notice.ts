import process from "node:process";
import { completionModeOf, effectivePreferences } from "../preferences.ts";
import { END_STATUSES, type Job, JOB_ID_PATTERN, type RelayRecord } from "../record/record.ts";

/** The most jobs that one notice, or one hook's answer, names. */
export const MAX_BATCH = 20;

const ONE = "CPJ background job ";
const MANY = "CPJ background jobs finished.";
const OTHER_ENDS = END_STATUSES.filter((status) => status !== "completed").join("|");
const LINE = new RegExp(
  `^\`(${JOB_ID_PATTERN})\` finished (?:successfully|with status (?:${OTHER_ENDS}))(?: with exit code -?\\d+)?\\.$`,
);

/** All that a notice may know of a job. */
export type EndedJob = Pick<RelayRecord, "id" | "outcome">;

/** The sentence that says how one job ended. */
export function noticeLine({ id, outcome }: EndedJob): string {
  const { status, exitCode } = outcome!;
  const how = status === "completed" ? "successfully" : `with status ${status}`;
  return `\`${id}\` finished ${how}${typeof exitCode === "number" ? ` with exit code ${exitCode}` : ""}.`;
}

/** The message that wakes a thread, for 1 to 20 ended jobs. */
export function formatNotice(jobs: EndedJob[]): string {
  const lines = jobs.map(noticeLine);
  return lines.length === 1 ? ONE + lines[0] : [MANY, ...lines].join("\n");
}

/** Whether `text` is exactly in the grammar of a notice. That does not make it true. */
export function isNotice(text: string): boolean {
  if (text.startsWith(ONE)) return LINE.test(text.slice(ONE.length));
  if (!text.startsWith(`${MANY}\n`)) return false;
  const ids = text.split("\n", MAX_BATCH + 2).slice(1).map((line) => LINE.exec(line)?.[1]);
  return ids.length >= 2 && ids.length <= MAX_BATCH && ids.every(Boolean) && new Set(ids).size === ids.length;
}

/** Which policy the agent gets with a job's end. */
export type PolicyName = "report" | "inspect" | "goal";

/**
 * Where the agent hears of the end: in a turn that the user sees, in one that they may not, again after that, or in a
 * turn that no other will follow.
 */
export type Occasion = "visible-turn" | "portable-turn" | "recap" | "last-turn";

/** The profile of a job on an occasion. */
export function policyNameOf(record: RelayRecord, occasion: Occasion = "visible-turn"): PolicyName {
  const surface = record.ownerSurface ?? "unknown";
  // Elsewhere the portable turn has done the inspecting already.
  if (occasion === "recap" && surface !== "cli") return "report";
  if (record.goalMode) return "goal";
  const mode = record.completionMode ?? completionModeOf(process.env) ??
    effectivePreferences(record.codexHome).completionMode;
  if (mode !== "auto") return mode;
  if (occasion === "last-turn") return "inspect";
  return surface === "unknown" || (surface === "cli" && occasion === "portable-turn") ? "report" : "inspect";
}

/** The first job, and as many of the others as can be announced together with it. */
export function firstBatch(jobs: Job[], profile: (record: RelayRecord) => PolicyName = policyNameOf): Job[] {
  const kinds = jobs.map(({ record }) => `${record.goalMode} ${profile(record)}`);
  return jobs.filter((_, index) => kinds[index] === kinds[0]).slice(0, MAX_BATCH);
}
