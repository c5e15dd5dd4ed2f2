// `review`, `task` and `goal`: a built-in, in the foreground, with its result as text.
import process from "node:process";
import { pick } from "../../../base/collections.ts";
import { UserError } from "../../../base/errors.ts";
import type { Json } from "../../../base/json.ts";
import { preview } from "../../../base/text.ts";
import { NothingToReview } from "../../../run/plan/plan.ts";
import { resolveRequest } from "../../../run/plan/resolve.ts";
import type { RunPlan, RunRequest } from "../../../run/request.ts";
import { readable } from "../../../view/format.ts";
import type { ReviewResult } from "../../../view/review/payload.ts";
import type { GoalResult } from "../../../workflows/builtin/goal/prompts.ts";
import type { Input } from "../../command.ts";
import { EXIT } from "../../exit-codes.ts";
import { printLines, printRecord } from "../../output.ts";
import type { GOAL_FLAGS, RESUME_FLAGS, REVIEW_FLAGS, TASK_FLAGS } from "../../table/people.ts";
import { detach, exitCodeAfter, planLaunch, recordingRefusal } from "./launch.ts";
import { requestOf } from "./request.ts";
import { hasFindingAt, printedReview, reviewOfNothing } from "./review.ts";

/** What any of these commands, or `resume`, was given. */
export type PersonInput = Input<typeof RESUME_FLAGS>;

const EVIDENCE_LENGTH = 500;

function goalLines({ summary, criteria }: GoalResult): string[] {
  const lines = criteria.map(({ criterion, met, evidence }) =>
    `${met ? "Met" : "Not met"}: ${preview(criterion, EVIDENCE_LENGTH)}\n   ${preview(evidence, EVIDENCE_LENGTH)}`
  );
  return [...lines, summary];
}

function printResult(
  result: Json,
  { builtin, cwd }: Pick<RunPlan, "builtin" | "cwd">,
  { format = "text" }: PersonInput["flags"],
): void {
  if (format === "json") printRecord(result);
  else if (builtin === "code-review") process.stdout.write(printedReview(result, format, cwd));
  else printLines(builtin === "goal" ? goalLines(result as unknown as GoalResult) : [readable(result)]);
}

/** The request that the flags of a command for people make. */
export function personsRequest({ flags: { format, ...flags } }: PersonInput): RunRequest {
  const own = Object.entries({ format, ...pick(flags, "fail-on") });
  const resumeWith = own.flatMap(([name, value]) => value ? [`--${name}`, value] : []);
  const executionMode = flags.detach ? "background" : "attached";
  return { ...requestOf({ flags, operands: [], argv: [] }), executionMode, progress: "plain", resumeWith };
}

/** Runs a request for the command `name`, and prints its result. */
export async function runForPerson(request: RunRequest, name: string, input: PersonInput): Promise<number> {
  const { flags } = input;
  const { format = "text", "fail-on": threshold } = flags;
  const isAboutFindings = threshold !== undefined || format === "markdown" || format === "sarif";
  if (flags.detach && isAboutFindings) {
    throw new UserError(
      "With --detach there is no review to print or to fail on. Use result --format once it has ended.",
    );
  }
  const plan = await planLaunch(request, name, input);
  const isReview = plan.builtin === "code-review";
  if (isAboutFindings && !isReview) {
    throw new UserError("--fail-on and that --format are for a review, which this is not.");
  }
  if (flags.detach) return await detach(plan, flags, format === "json" ? {} : "text");
  const outcome = await (await import("./attached.ts")).runAttached(plan);
  if (outcome.status === "completed") printResult(outcome.result, plan, flags);
  else if (format === "json") printRecord(outcome.record);
  const fails = isReview && "result" in outcome &&
    hasFindingAt(outcome.result as unknown as ReviewResult, threshold ?? "P1");
  return fails ? EXIT.findings : exitCodeAfter(outcome, flags);
}

function builtinRequest(builtin: string, args: Record<string, Json | undefined>, input: PersonInput): RunRequest {
  return { ...personsRequest(input), selector: { builtin }, args: JSON.parse(JSON.stringify(args)) };
}

/** `review` */
export function reviewCommand(input: Input<typeof REVIEW_FLAGS>): Promise<number> {
  const { flags, flags: { base: diffBaseRef, level }, operands: [prompt] } = input;
  const request = builtinRequest("code-review", { prompt, level, diffBaseRef }, input);
  return recordingRefusal(flags.format === "json", () =>
    runForPerson(request, "review", input).catch(async (error) => {
      if (!(error instanceof NothingToReview)) throw error;
      const { cwd, options: { evidenceScope: scope } } = await resolveRequest(request);
      const review = await reviewOfNothing({ cwd, diffBaseRef, scope }, level ?? "xhigh");
      printResult(review as unknown as Json, { builtin: "code-review", cwd }, flags);
      return 0;
    }));
}

/** `task` */
export function taskCommand(input: Input<typeof TASK_FLAGS>): Promise<number> {
  const request = builtinRequest("task", { prompt: input.operands[0] }, input);
  return recordingRefusal(input.flags.format === "json", () => runForPerson(request, "task", input));
}

/** `goal` */
export function goalCommand(input: Input<typeof GOAL_FLAGS>): Promise<number> {
  const { flags: { check, criterion: criteria, "max-rounds": maxRounds, format }, operands: [task] } = input;
  const request = builtinRequest("goal", { task, check, criteria, maxRounds }, input);
  return recordingRefusal(format === "json", () => runForPerson(request, "goal", input));
}
