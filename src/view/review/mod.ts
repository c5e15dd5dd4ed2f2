import { posix } from "node:path";
import { UserError } from "../../base/errors.ts";
import { prettyJson } from "../../base/json.ts";
import { reviewMarkdown } from "./markdown.ts";
import { reviewSarif } from "./sarif.ts";
import { isReview } from "./summary.ts";
import { reviewText } from "./text.ts";

/** The forms that a review can take besides its JSON. */
export type ReviewFormat = "text" | "markdown" | "sarif";

/** Where a review was made. */
export interface ReviewPlace {
  /** The path from the top of the repository to the run's directory. */
  folder: string;
  /** The text of a file, by its path from the top. */
  read(path: string): string | undefined;
}

/** Renders the result of `code-review`. */
export function renderReview(result: unknown, format: ReviewFormat, { folder, read }: ReviewPlace): string {
  if (!isReview(result)) {
    throw new UserError(
      `--format ${format} is for the result of code-review, which this is not. Leave it out for JSON.`,
    );
  }
  const pathOf = (file: string): string => posix.join(folder, file);
  if (format === "sarif") return prettyJson(reviewSarif(result, pathOf, read));
  return (format === "text" ? reviewText : reviewMarkdown)(result, pathOf);
}
