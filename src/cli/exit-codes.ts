import type { EndState } from "../journal/terms.ts";

/** The exit codes that say more than success or failure. */
export const EXIT = { noResult: 2, partial: 3, findings: 4, timedOut: 124, cancelled: 130 } as const;

/** The exit code for a run that has ended so. */
export function exitCodeOf(
  { state, partial }: { state: EndState | "running"; partial: boolean },
  flags: { "allow-partial"?: true },
): number {
  if (state !== "completed") return state === "waiting" ? EXIT.noResult : 1;
  return partial && !flags["allow-partial"] ? EXIT.partial : 0;
}
