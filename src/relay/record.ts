import type { Claimant } from "../base/liveness.ts";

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
