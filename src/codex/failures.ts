import { isObject } from "../base/json.ts";
import { preview } from "../base/text.ts";
import { AgentError, type AgentErrorKind } from "../engine/backend.ts";
import { NoReplyError, RpcError } from "./client.ts";
import type { TurnError } from "./protocol.ts";

const MINUTE_MS = 60_000;
const RECHECK_MS = 3000;

const SIGN_IN = "Run `codex login`, or check the key of your model provider.";
const BILLING = "Raise the limit or add credit with your model provider.";
const CHECK_CONFIG = "Check your Codex config.toml.";

/** What is known of a failure. `status` is 0 when it has none. */
interface Symptoms {
  name: string;
  status: number;
  message: string;
}

interface Rule {
  applies(symptoms: Symptoms): boolean;
  kind: AgentErrorKind;
  advice?: string;
}

const TRANSIENT_NAME = /^(internalServerError|serverOverloaded|\w+Unavailable|\w+ConnectionFailed|response\w+)$/;
const TRANSIENT_MESSAGE = /^(stream disconnected|connection failed|error while reading|request timed out)/i;

/** The first rule that applies decides. With none, the failure is `terminal`. */
const RULES: Rule[] = [
  {
    applies: ({ name, status }) => name === "unauthorized" || status === 401 || status === 403,
    kind: "fatal",
    advice: SIGN_IN,
  },
  // Unlike a usage limit, these do not end by waiting.
  {
    applies: ({ name, status, message }) =>
      name.endsWith("SpendLimitExceeded") || status === 402 || message.startsWith("Quota exceeded"),
    kind: "fatal",
    advice: BILLING,
  },
  {
    applies: ({ message }) => message.startsWith("Missing environment variable"),
    kind: "fatal",
    advice: "Your model provider needs it: set it where you start the run.",
  },
  { applies: ({ name }) => name === "usageLimitExceeded", kind: "usage_limit" },
  { applies: ({ name, status }) => name === "rateLimitExceeded" || status === 429, kind: "rate_limit" },
  {
    applies: ({ name }) => name === "contextWindowExceeded",
    kind: "terminal",
    advice: "Give this agent less: split the work, or name files in place of pasting them.",
  },
  { applies: ({ status }) => status >= 400 && status < 500 && status !== 408, kind: "terminal" },
  { applies: ({ name, message }) => TRANSIENT_NAME.test(name) || TRANSIENT_MESSAGE.test(message), kind: "transient" },
];

function symptomsOf({ message, codexErrorInfo: info }: TurnError): Symptoms {
  const [name = "", details] = isObject(info) ? Object.entries(info)[0] ?? [] : [info ?? ""];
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
    const { message } = JSON.parse(text).error;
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
export function classifyTurnError(error: TurnError, isRunModel: boolean, now = Date.now()): AgentError {
  const symptoms = symptomsOf(error);
  const text = [providerMessage(error.message), error.additionalDetails].filter(Boolean).join(": ");
  if (symptoms.name === "modelNotFound" || /model is not supported/.test(text)) {
    const advice = isRunModel ? "Choose another with --model." : "Choose another model for this agent.";
    return new AgentError(isRunModel ? "fatal" : "terminal", withAdvice(text, advice));
  }
  const rule = RULES.find(({ applies }) => applies(symptoms));
  return new AgentError(rule?.kind ?? "terminal", withAdvice(text, rule?.advice), retryTime(text, now));
}

/** What a failed request to the app-server means for the run. Other errors pass unchanged. */
export function classifyRequestError(error: unknown): unknown {
  if (error instanceof NoReplyError) return new AgentError("transient", error.message);
  if (!(error instanceof RpcError)) return error;
  const { message } = error;
  if (/exceeds the maximum length/i.test(message)) {
    return new AgentError("terminal", withAdvice(message, "Split the prompt, or name a file in place of pasting it."));
  }
  if (/timed out|too many open files|temporarily unavailable/i.test(message)) {
    return new AgentError("transient", preview(message, 1000));
  }
  return new AgentError("fatal", withAdvice(`Codex refused to run an agent: ${message}`, CHECK_CONFIG));
}
