import { END_STATUSES, JOB_ID_PATTERN, type RelayRecord } from "./record.ts";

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
