// Over a WebSocket, Codex tells its client nothing of the first retry of a request. With `Retry-After`, half of a run's
// requests could be refused without our knowing. Its log does say, so we ask for those lines and read them.
import { stripVTControlCharacters } from "node:util";
import type { TurnError } from "../../codex/protocol.ts";

/** The variable that turns the lines on. A user's own value stays. */
export const RETRY_LOGGING = { RUST_LOG: "error,codex_core::responses_retry=warn" };

/** The first retry of a request. */
export interface LoggedRetry {
  turnId: string;
  error: TurnError;
  /** When Codex will make it, in epoch milliseconds. `NaN` if the line does not say. */
  retryAt: number;
}

/** The retry that a line logs, if it is a first one. */
export function firstRetryIn(line: string): LoggedRetry | undefined {
  const text = stripVTControlCharacters(line);
  const [, turnId] = /retrying response stream.*\bturn_id="?([\w-]+).*\bretries=1\b/.exec(text) ?? [];
  if (!turnId) return undefined;
  const httpStatusCode = /http_status_code=429|error_kind="?rate_limit/.test(text) ? 429 : null;
  const codexErrorInfo = { responseStreamDisconnected: { httpStatusCode } };
  const [, delay, unit] = /\bdelay=([\d.]+)(m?s)\b/.exec(text) ?? [];
  const retryAt = Date.parse(text.split(" ", 1)[0]!) + Number(delay) * (unit === "s" ? 1000 : 1);
  return { turnId, retryAt, error: { message: "Codex retries a request.", codexErrorInfo, additionalDetails: null } };
}

/** Whether Codex's own notification is of a first retry. */
export function isFirstRetry({ message }: TurnError): boolean {
  return /\b1\/\d+$/.test(message);
}
