// Over a WebSocket, Codex tells its client nothing of the first retry of a request. With `Retry-After`, half of a run's
// requests could be refused without our knowing. Its log does say, so we ask for those lines and read them.
import { stripVTControlCharacters } from "node:util";
import type { TurnError } from "../../codex/protocol.ts";

/** The variable that turns the lines on. A user's own value stays. */
export const RETRY_LOGGING = { RUST_LOG: "error,codex_core::responses_retry=warn" };

/** The turn and the fault of a line that logs the first retry of a request. */
export function firstRetryIn(line: string): { turnId: string; error: TurnError } | undefined {
  const text = stripVTControlCharacters(line);
  const [, turnId] = /retrying response stream.*\bturn_id="?([\w-]+).*\bretries=1\b/.exec(text) ?? [];
  if (!turnId) return undefined;
  const httpStatusCode = /http_status_code=429|error_kind="?rate_limit/.test(text) ? 429 : null;
  const codexErrorInfo = { responseStreamDisconnected: { httpStatusCode } };
  return { turnId, error: { message: "Codex retries a request.", codexErrorInfo, additionalDetails: null } };
}

/** Whether Codex's own notification is of a first retry. */
export function isFirstRetry({ message }: TurnError): boolean {
  return /\b1\/\d+$/.test(message);
}
