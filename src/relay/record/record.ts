import { closeSync, constants, fstatSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../../base/errors.ts";
import { isObject, isText } from "../../base/json.ts";
import type { Claimant } from "../../base/process-identity.ts";

/** The ends that a notice can name. The last two belong to workflows. */
export const END_STATUSES = ["completed", "failed", "cancelled", "cancel_failed", "partial", "exited_unknown"] as const;

/** How a job ended: all that a notice or a banner says of it. */
export interface JobOutcome {
  status: typeof END_STATUSES[number];
  exitCode?: number | null;
}

/** The kinds of Codex client. */
export const SURFACES = ["app", "cli", "vscode", "remote", "unknown"] as const;

/** The kind of Codex client that shows a thread. */
export type Surface = typeof SURFACES[number];

/** What the agent does on hearing of a job: `auto` chooses by surface. */
export type CompletionMode = "auto" | "report" | "inspect";

/** A way to put a notice into a thread. */
export type TransportName = "codex-queue" | "cli-app-server" | "desktop-ipc" | "vscode-ipc" | "app-server";

/** A notice that Codex has, or may have. It is saved before the send begins. */
export interface Sent {
  transport: TransportName;
  notice: string;
  at: string;
  turnId?: string;
  /** When a hook saw this very text arrive as a prompt. */
  verifiedAt?: string;
}

/** Where the announcing of one job stands. */
export type Delivery =
  | { status: "disabled" | "unavailable" | "pending" | "failed"; sent?: undefined }
  | { status: "delivering"; notifier: Claimant; since: string; sent?: Sent }
  | { status: "accepted"; sent: Sent; lookupFailedAt?: string }
  | { status: "delivered"; sent: Sent; recapAt?: string; pickupId?: string }
  | { status: "fallback_notified"; at: string; sent?: Sent; pickupId?: string; stopNotice?: string }
  | { status: "suppressed"; sent?: Sent };

/** The relay's own record of a job: `relay.json` in the job's directory. */
export interface RelayRecord {
  version: 1;
  id: string;
  createdAt: string;
  cwd: string;
  codexHome: string;
  codexCommand?: string;
  launchThreadId: string | null;
  ownerThreadId: string | null;
  /** Null until Codex has been asked, unless the launch's environment named it. */
  ownerSurface: Surface | null;
  /** Whether Codex has been asked about the owner. */
  ownerChecked: boolean;
  goalMode: boolean;
  /** From the launch's environment, which a hook does not share. */
  completionMode?: CompletionMode;
  /** The launch flag or else the preference. Null leaves the banner to the surface. */
  notifyUser: boolean | null;
  /** Present only when the user asked for both the banner and this name. */
  bannerName?: string;
  bannerAt?: string;
  launchBoundary?: { at: string; turnId: string };
  outcome?: JobOutcome;
  resultViewedAt?: string;
  delivery: Delivery;
  attempts: number;
  /** Why each transport passed the latest attempt on. */
  skipped: Partial<Record<TransportName, string>>;
}

/** The form of a job id, as the source of a regular expression. */
export const JOB_ID_PATTERN = "job[-_][a-z0-9][a-z0-9-]{2,76}";

const JOB_ID = new RegExp(`^${JOB_ID_PATTERN}$`);

/** Whether `value` can be the id of a job of either kind. */
export function isJobId(value: unknown): value is string {
  return typeof value === "string" && JOB_ID.test(value);
}

/** Whether `value` can be the id of a Codex thread or turn. */
export function isCodexId(value: unknown): value is string {
  return typeof value === "string" && /^[\w-]{8,160}$/.test(value);
}

/** Whether the job has yet to be mentioned in a turn that the user can see. */
export function needsRecap({ delivery, resultViewedAt }: RelayRecord): boolean {
  return delivery.status === "delivered" && delivery.sent.transport === "app-server" && !delivery.recapAt &&
    !resultViewedAt;
}

const MAX_RECORD_BYTES = 256 * 1024;

/** A job's directory, and its record as last read. */
export interface Job {
  directory: string;
  record: RelayRecord;
}

/** Where a job's record is kept. */
export const recordFile = (directory: string): string => join(directory, "relay.json");

const areTexts = (...values: unknown[]): boolean => values.every(isText);

function isDelivery(value: unknown): boolean {
  if (!isObject(value) || !areTexts(value.status)) return false;
  const { status, sent, notifier, since } = value;
  if (status === "delivering" && !(isObject(notifier) && areTexts(since))) return false;
  if (sent === undefined) return status !== "accepted" && status !== "delivered";
  return isObject(sent) && areTexts(sent.transport, sent.notice, sent.at);
}

/** Checks the version, and every field that can reach a notice, a policy or a path. */
function isRecord(value: unknown): value is RelayRecord {
  if (!isObject(value) || value.version !== 1 || !isJobId(value.id) || !isDelivery(value.delivery)) return false;
  const { ownerThreadId, outcome, createdAt, cwd, codexHome } = value as unknown as RelayRecord;
  return areTexts(createdAt, cwd, codexHome) && (ownerThreadId === null || isCodexId(ownerThreadId)) &&
    (!outcome || (END_STATUSES.includes(outcome.status) && Number.isSafeInteger(outcome.exitCode ?? 0)));
}

/** The record in a job's directory. Undefined when there is none, or none that can be trusted. */
export function readRelayRecord(directory: string): RelayRecord | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(recordFile(directory), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    if (fstatSync(descriptor).size > MAX_RECORD_BYTES) return undefined;
    const value: unknown = JSON.parse(readFileSync(descriptor, "utf8"));
    return isRecord(value) ? value : undefined;
  } catch (error) {
    if (error instanceof SyntaxError || hasCode(error, "ENOENT", "ENOTDIR", "ELOOP")) return undefined;
    throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
