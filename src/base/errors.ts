/** Why a run or one of its agents failed, and whether `--retry-limit` tries again. */
const RETRYABLE = {
  workflow_failed: true,
  workflow_agent_failed: true,
  workflow_agent_stalled: true,
  workflow_journal_write_failed: true,
  workflow_structured_output_failed: true,
  workflow_agent_terminal: false,
  workflow_agent_skipped: false,
  workflow_agent_timed_out: false,
  workflow_agent_looping: false,
  workflow_step_withdrawn: false,
  workflow_agents_blocked: false,
  workflow_usage_limit: false,
  workflow_token_limit: false,
  workflow_limit_unmetered: false,
  workflow_waiting: false,
  workflow_aborted: false,
  workflow_timed_out: false,
  workflow_input_invalid: false,
  workflow_meta_invalid: false,
  workflow_script_nondeterministic: false,
  workflow_permission_denied: false,
  workflow_resume_running: false,
  workflow_timer_callback_failed: false,
  workflow_promise_rejected: false,
} as const;

/** The `reason` of a failure record, and the `code` of an error inside a script. */
export type FailureReason = keyof typeof RETRYABLE;

/** Whether `value` names a failure reason. */
export function isFailureReason(value: unknown): value is FailureReason {
  return typeof value === "string" && Object.hasOwn(RETRYABLE, value);
}

/** Whether another attempt could end differently. */
export function isRetryable(reason: FailureReason): boolean {
  return RETRYABLE[reason];
}

/** An error whose message is written for the user: what was wrong and what to do. It is shown with no stack. */
export class UserError extends Error {}

/** A failure of a run or an agent, with its documented reason. */
export class WorkflowError extends UserError {
  constructor(readonly reason: FailureReason, message: string, options?: ErrorOptions) {
    super(message, options);
  }
}

/** A refusal of something that the user or a script asked for. */
export function invalidInput(message: string): WorkflowError {
  return new WorkflowError("workflow_input_invalid", message);
}

/** The message of anything that can be thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether `error` is a system error with one of these codes, such as `ENOENT`. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException | undefined)?.code ?? "");
}
