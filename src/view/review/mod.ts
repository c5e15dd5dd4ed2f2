import { posix } from "node:path";
import { UserError } from "../../base/errors.ts";
import { isObject, prettyJson } from "../../base/json.ts";
import { reviewMarkdown } from "./markdown.ts";
import type { ReviewResult } from "./payload.ts";
import { reviewSarif } from "./sarif.ts";

/** The forms that a review can take besides its JSON. */
export type ReviewFormat = "markdown" | "sarif";

function isReview(result: unknown): result is ReviewResult {
  return isObject(result) && Array.isArray(result.findings) &&
    [result.provenance, result.coverage, result.synthesis, result.stats].every(isObject);
}

/** Renders the result of `code-review`. `prefix` is the path from the top of the repository to the run's directory. */
export function renderReview(result: unknown, format: ReviewFormat, prefix: string): string {
  if (!isReview(result)) {
    throw new UserError(
      `--format ${format} is for the result of code-review, which this is not. Leave it out for JSON.`,
    );
  }
  const pathOf = (file: string): string => posix.join(prefix, file);
  return format === "markdown" ? reviewMarkdown(result, pathOf) : prettyJson(reviewSarif(result, pathOf));
}
