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
export { resume, run, type WorkflowOptions, type WorkflowRun } from "./src/api/run.ts";
export { type Answerer, standIn } from "./src/api/stand-in.ts";
export { type FailureReason, UserError, WorkflowError } from "./src/base/errors.ts";
export type { Json, JsonObject } from "./src/base/json.ts";
export {
  type AgentBackend,
  AgentError,
  type AgentErrorKind,
  type AgentObserver,
  type AgentSession,
  type AgentSpec,
  type Capabilities,
  type ModelChoices,
  type TokenUsage,
  type ToolCall,
  type ToolResult,
} from "./src/engine/backend.ts";
export type { EventName, ProgressEvent } from "./src/engine/events.ts";
export { dryRun, type DryRunRecord } from "./src/run/dry-run.ts";
export type { FailureRecord, RunOutcome, RunRequest, Selector } from "./src/run/request.ts";
export { validateRun as validate, type ValidationRecord } from "./src/run/validate.ts";
