import { preview } from "../../base/text.ts";
import type { AgentErrorKind } from "../backend.ts";
import { type RefusedPart, TurnFailure } from "../codex/failures.ts";

/** What to do when Claude Code has no credential that works. */
export const SIGN_IN = "Sign in with `claude auth login`, or check your ANTHROPIC_API_KEY.";

/** What is known of a failed turn. */
export interface Symptoms {
  /** Each of Claude Code's names for it, such as `rate_limit` and `usage_limit_reached`. */
  names: (string | null | undefined)[];
  status: number | null | undefined;
  message: string;
  /** When the plan's window resets, and when Claude Code would have tried again, in epoch milliseconds. */
  resetsAt?: number;
  retryAt?: number;
}

/** The first whose pattern fits one of the names, the status or the message decides. With none, it is `unexplained`. */
const RULES: [RegExp, AgentErrorKind, advice?: string, refused?: RefusedPart][] = [
  [/^usage_limit_reached$/, "usage_limit"],
  [
    /^(billing_error|402)$|specified (\w+ )?API usage limits/,
    "fatal",
    "Waiting does not end this: raise the limit or add credit, and resume.",
  ],
  [/^(authentication_failed|cloud_credential_error|oauth_org_not_allowed|401|403)$/, "fatal", SIGN_IN],
  [/^(rate_limit|429)$/, "rate_limit"],
  [
    /^(prompt_too_long|request_too_large|blocking_limit|rapid_refill_breaker|model_context_window_exceeded|413)$/,
    "terminal",
    "Give this agent less: split the work, or name files in place of pasting them.",
    "length",
  ],
  [/^(max_output_tokens|max_tokens)$/, "terminal", "The answer was cut short: ask for a shorter one, or resume."],
  [/^refusal$|content filtering policy/, "terminal"],
  [/^(server_error|overloaded|connection_failed|408|5\d\d)$/, "transient"],
  [/input_schema/, "unexplained", undefined, "schema"],
];

function sentences(message: string, advice?: string): string {
  const text = preview(message, 1000);
  return advice ? `${text.replace(/\.?$/, ".")} ${advice}` : text;
}

/** What a failed turn means for the run. A missing model stops the run only if it `isRunModel`. */
export function classifyFailure(
  { names, status, message, resetsAt, retryAt }: Symptoms,
  isRunModel: boolean,
): TurnFailure {
  const text = `Claude Code: ${message}`;
  if (names.includes("model_not_found")) {
    return new TurnFailure(isRunModel ? "fatal" : "terminal", sentences(text, "Choose another model."));
  }
  const signs = [...names, status, message].map(String);
  const [, kind = "unexplained", advice, refused] = RULES.find(([rule]) => signs.some((sign) => rule.test(sign))) ?? [];
  const when = kind === "usage_limit" ? resetsAt : kind === "rate_limit" ? retryAt : undefined;
  return new TurnFailure(kind, sentences(text, advice), when, refused);
}

/** What the end of the process means, by its exit code or signal. One that fails at its start would do so again. */
export function classifyExit(ending: number | string, stderr: string, hasStarted: boolean): TurnFailure {
  const how = typeof ending === "string" ? `got ${ending}` : `exited with code ${ending}`;
  const message = sentences(`Claude Code ${how}${stderr.trim() ? `: ${stderr}` : "."}`);
  const wasKilled = typeof ending === "string" || ending > 128;
  if (hasStarted || wasKilled) return new TurnFailure("transient", message);
  return new TurnFailure("unexplained", message, undefined, /--json-schema is/.test(stderr) ? "schema" : undefined);
}
