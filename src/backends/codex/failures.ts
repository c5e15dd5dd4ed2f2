import { isObject } from "../../base/json.ts";
import { preview } from "../../base/text.ts";
import { NoReplyError, RpcError } from "../../codex/client.ts";
import type { TurnError } from "../../codex/protocol.ts";
import { AgentError, type AgentErrorKind } from "../backend.ts";

const MINUTE_MS = 60_000;
const RECHECK_MS = 3000;

const SIGN_IN = "Run `codex login`, or check the key of your model provider.";
const BILLING = "Waiting does not end this: raise the limit, add credit or change the plan, and resume.";
const GIVE_LESS = "Give this agent less: split the work, or name files in place of pasting them.";
const CHECK_CONFIG = "Check your Codex config.toml.";

/** The part of a request that the provider would not take, where a smaller or plainer one might pass. */
export type RefusedPart = "schema" | "encryption" | "length";

/** A failed turn. */
export class TurnFailure extends AgentError {
  constructor(kind: AgentErrorKind, message: string, retryAt?: number, readonly refused?: RefusedPart) {
    super(kind, message, retryAt);
  }
}

/** What is known of a failure. `status` is 0 when it has none. */
interface Symptoms {
  name: string;
  status: number;
  message: string;
}

/** A rule applies if any of its signs is there. */
interface Rule {
  name?: RegExp;
  status?: number[];
  message?: RegExp;
  kind: AgentErrorKind;
  advice?: string;
  refused?: RefusedPart;
}

const TRUNCATION = /Incomplete response returned/;

/** The first rule that applies decides. With none, the failure is `unexplained`. */
const RULES: Rule[] = [
  { name: /^unauthorized$/, status: [401, 403], message: /refresh token: 40[013]/, kind: "fatal", advice: SIGN_IN },
  { message: /Failed to refresh token/, kind: "transient" },
  {
    message: /^Missing environment variable/,
    kind: "fatal",
    advice: "Your model provider needs it: set it where you start the run.",
  },
  // Codex has one name for a plan's window, which resets, and for a plan without Codex, no credits and a spend cap.
  { message: /\bhit your usage limit|usage limit.*try again/i, kind: "usage_limit" },
  { name: /^usageLimitExceeded$|SpendLimitExceeded$/, status: [402], kind: "fatal", advice: BILLING },
  // This comes as a rate limit, but no wait lets it through.
  { status: [413], message: /Request too large/i, kind: "terminal", advice: GIVE_LESS, refused: "length" },
  { name: /^rateLimitExceeded$/, status: [429], kind: "rate_limit" },
  { name: /^contextWindowExceeded$/, kind: "terminal", advice: GIVE_LESS, refused: "length" },
  { message: /reason: content_filter/, kind: "terminal", advice: "The provider's content filter stopped the answer." },
  { message: TRUNCATION, kind: "terminal", advice: "The answer was cut short: ask for a shorter one, or resume." },
  {
    name: /Policy$|PolicyViolation$|^inferenceHookDenied$|^tooManyDenials$/,
    message: /^Invalid prompt/,
    kind: "terminal",
  },
  { message: /invalid_encrypted_content|encrypted content/i, kind: "unexplained", refused: "encryption" },
  { message: /json_schema|response_format|text\.format/, kind: "unexplained", refused: "schema" },
  { status: Array.from({ length: 100 }, (_, n) => 400 + n).filter((status) => status !== 408), kind: "unexplained" },
  {
    name: /^(internalServerError|serverOverloaded|\w+Unavailable|\w+ConnectionFailed|response\w+)$/,
    message: /^(stream disconnected|connection failed|error while reading|request timed out)/i,
    kind: "transient",
  },
];

/** Whether the provider ended a response before the model did. */
export function isTruncation({ message, additionalDetails }: TurnError): boolean {
  return TRUNCATION.test(`${message} ${additionalDetails}`);
}

function symptomsOf({ message: summary, additionalDetails, codexErrorInfo: info }: TurnError): Symptoms {
  const [name = "", details] = isObject(info) ? Object.entries(info)[0] ?? [] : [info ?? ""];
  const message = [summary, additionalDetails].filter(Boolean).join(": ");
  return { name, status: isObject(details) ? Number(details.httpStatusCode ?? 0) : 0, message };
}

/** When to try again, if the message says. Codex words a reset in local time, cut to the minute. */
function retryTime(message: string, now: number): number | undefined {
  const [, amount, unit] = message.match(/try again in ([\d.]+) ?(ms|s)/i) ?? [];
  if (amount) return now + Math.ceil(Number(amount) * (unit === "ms" ? 1 : 1000));
  const [, day, year, time] = message.match(/try again at (?:(\w+ \d+)\w\w, (\d+) )?(\d+:\d\d [AP]M)/i) ?? [];
  const minute = Date.parse(`${day ? `${day} ${year}` : new Date(now).toDateString()} ${time}`);
  return minute + MINUTE_MS > now ? Math.max(minute, now + RECHECK_MS) : undefined;
}

/** For a 400, Codex passes on the provider's whole body. */
function providerMessage(text: string): string {
  try {
    const { error, detail } = JSON.parse(text);
    const message = error?.message ?? detail;
    return typeof message === "string" && message ? message : text;
  } catch {
    return text;
  }
}

function withAdvice(message: string, advice: string | undefined): string {
  const text = preview(message, 1000);
  return advice ? `${text.replace(/\.?$/, ".")} ${advice}` : text;
}

/** What a failed turn means for the run. A missing model stops the run only if it `isRunModel`. */
export function classifyTurnError(error: TurnError, isRunModel: boolean, now = Date.now()): TurnFailure {
  const symptoms = symptomsOf(error);
  const text = [providerMessage(error.message), error.additionalDetails].filter(Boolean).join(": ");
  if (symptoms.name === "modelNotFound" || /model is not supported/.test(text)) {
    const advice = isRunModel ? "Choose another with --model." : "Choose another model for this agent.";
    return new TurnFailure(isRunModel ? "fatal" : "terminal", withAdvice(text, advice));
  }
  const rule = RULES.find(({ name, status, message }) =>
    name?.test(symptoms.name) || status?.includes(symptoms.status) || message?.test(symptoms.message)
  );
  return new TurnFailure(
    rule?.kind ?? "unexplained",
    withAdvice(text, rule?.advice),
    retryTime(text, now),
    rule?.refused,
  );
}

/** What a failed request to the app-server means for the run. Other errors pass unchanged. */
export function classifyRequestError(error: unknown): unknown {
  if (error instanceof NoReplyError) return new AgentError("transient", error.message);
  if (!(error instanceof RpcError)) return error;
  const { message } = error;
  if (/exceeds the maximum length/i.test(message)) {
    return new AgentError("terminal", withAdvice(message, "Split the prompt, or name a file in place of pasting it."));
  }
  if (/disallowed by requirements/.test(message)) {
    return new AgentError("fatal", `A managed Codex policy forbids what this agent needs: ${preview(message, 1000)}`);
  }
  if (/timed out|too many open files|temporarily unavailable/i.test(message)) {
    return new AgentError("transient", preview(message, 1000));
  }
  return new AgentError("fatal", withAdvice(`Codex refused to run an agent: ${message}`, CHECK_CONFIG));
}
