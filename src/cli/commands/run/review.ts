// What `review` prints, and what its exit code says.
import { lstatSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { invalidInput } from "../../../base/errors.ts";
import { isWithin, reachable } from "../../../base/paths.ts";
import { projectRoot } from "../../../git/project.ts";
import type { DropRule } from "../../../script/globals.ts";
import { renderReview, type ReviewFormat } from "../../../view/review/mod.ts";
import { type ReviewResult, SEVERITIES, type Severity } from "../../../view/review/payload.ts";
import { emptyReview } from "../../../view/review/summary.ts";
import type { EvidenceRequest } from "../../../workspace/evidence/evidence.ts";

const MAX_FILE_BYTES = 16 * 1024 * 1024;

/** Nobody writes these by hand, so a change of nothing else has nothing to review. */
const NOT_FOR_READING: DropRule[] = ["lockfile", "generated", "vendored", "binary"];

/** A review of the project at `cwd`, in a form other than its JSON. */
export function printedReview(result: unknown, format: ReviewFormat, cwd: string): string {
  const root = projectRoot(cwd);
  return renderReview(result, format, {
    folder: relative(root, cwd),
    read(path: string): string | undefined {
      const [file] = reachable([join(root, path)]);
      const stats = file && isWithin(file, root) && lstatSync(file);
      return stats && stats.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(file, "utf8") : undefined;
    },
  });
}

/** Whether a review has a finding at or above this severity. */
export function hasFindingAt({ findings }: ReviewResult, threshold: Severity | "none"): boolean {
  return findings.some(({ severity }) => SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(threshold as Severity));
}

/** The review of a change in which no file can be read. Throws unless that is as it should be. */
export async function reviewOfNothing(request: EvidenceRequest, level: ReviewResult["level"]): Promise<ReviewResult> {
  const change = await (await import("../../../workspace/evidence/evidence.ts")).collectEvidence(request);
  const { dropped, diffBaseRef, reason } = change;
  if (!change.gated) throw invalidInput("The change moved while it was read. Run the review again.");
  if (!dropped.length && diffBaseRef === null) {
    const isClean = reason!.includes("diffBaseRef");
    throw invalidInput(
      isClean ? "The working tree has no changes. To review commits, pass --base, as in --base main." : reason!,
    );
  }
  if (dropped.every(({ rule }) => NOT_FOR_READING.includes(rule))) return emptyReview(change, level);
  const lines = dropped.map(({ path, rule }) => `  ${JSON.stringify(path)} (${rule})`);
  throw invalidInput(["Nothing was reviewed, so a person must look at this change. Skipped:", ...lines].join("\n"));
}
