/**
 * Validate, run and resume workflows from Node or Deno.
 *
 * ```ts
 * import { run, standIn } from "ultracode-for-codex";
 *
 * const { events, outcome } = await run({
 *   selector: { name: "batch" },
 *   args: { prompts: ["one", "two"] },
 *   backend: standIn((prompt) => prompt.toUpperCase()),
 * });
 * for await (const event of events) console.log(event.summary);
 * console.log(await outcome);
 * ```
 *
 * @module
 */
export { dryRun, validate } from "./src/api/run.ts";
export type { WorkflowOptions } from "./src/api/options.ts";
export { answer, resume, run, type WorkflowRun } from "./src/api/run.ts";
export { type RunWorktrees, worktrees } from "./src/api/worktrees.ts";
export type * from "./src/run/worktrees/records.ts";
export { type Answerer, type CommandAnswerer, standIn } from "./src/backends/stand-in.ts";
export { type FailureReason, UserError, WorkflowError } from "./src/base/errors.ts";
export type { Json, JsonObject } from "./src/base/json.ts";
export {
  type AgentBackend,
  AgentError,
  type AgentErrorKind,
  type AgentObserver,
  type AgentSession,
  type AgentSpec,
  type BackendAbilities,
  type Capabilities,
  type CommandSpec,
  type Lack,
  type ModelChoices,
  type QuotaWindow,
  type TokenUsage,
  type ToolCall,
  type ToolResult,
} from "./src/backends/backend.ts";
export type { Cost, Question, QuotaUse, Tokens } from "./src/journal/terms.ts";
export type { EventName, ProgressEvent } from "./src/view/events.ts";
export type { DryRunRecord } from "./src/run/dry-run/dry-run.ts";
export type { FailureRecord, Need, RunOutcome, Selector, WaitingRecord } from "./src/run/request.ts";
export type { ValidationRecord } from "./src/run/plan/validate.ts";
