import { join } from "node:path";
import * as v from "valibot";
import { isObject } from "../../base/json.ts";
import type { Claimant } from "../../base/process-identity.ts";
import { readRecord, TEXT, TEXT_OR_NULL, unlessDamaged } from "../../base/stored-file.ts";

/** The form of a job id, as the source of a regular expression. */
export const JOB_ID_PATTERN = "job[-_][a-z0-9][a-z0-9-]{2,76}";

/** The ends that a notice can name. The last two belong to workflows. */
export const END_STATUSES = [
  "completed",
  "failed",
  "cancelled",
  "cancel_failed",
  "partial",
  "waiting",
  "exited_unknown",
] as const;

/** The kinds of Codex client. */
export const SURFACES = ["app", "cli", "vscode", "remote", "unknown"] as const;

/** What the agent does on hearing of a job: `auto` chooses by surface. */
export const COMPLETION_MODES = ["auto", "report", "inspect"] as const;

const JOB_ID = v.pipe(TEXT, v.regex(new RegExp(`^${JOB_ID_PATTERN}$`)));
const CODEX_ID = v.pipe(TEXT, v.regex(/^[\w-]{8,160}$/));
const MAYBE_TEXT = v.optional(TEXT);
const TRANSPORT = v.picklist(["codex-queue", "cli-app-server", "desktop-ipc", "vscode-ipc", "app-server"]);

/** `verifiedAt` is when a hook saw this very text arrive as a prompt. */
const SENT = v.object({ transport: TRANSPORT, notice: TEXT, at: TEXT, turnId: MAYBE_TEXT, verifiedAt: MAYBE_TEXT });
const MAYBE_SENT = v.optional(SENT);

/** A Goal as we left it. `updatedAt` is null from just before the pause until Codex has confirmed it. */
const PAUSED_GOAL = v.object({ createdAt: v.number(), updatedAt: v.nullable(v.number()), digest: TEXT });

const RECORD = v.object({
  version: v.literal(1),
  id: JOB_ID,
  createdAt: TEXT,
  cwd: TEXT,
  codexHome: TEXT,
  codexCommand: MAYBE_TEXT,
  launchThreadId: TEXT_OR_NULL,
  ownerThreadId: v.nullable(CODEX_ID),
  /** Null until Codex has been asked, unless the launch's environment named it. */
  ownerSurface: v.nullable(v.picklist(SURFACES)),
  /** Whether Codex has been asked about the owner. */
  ownerChecked: v.boolean(),
  /** Codex stores nothing of the owner, and so queues nothing for it. */
  ownerEphemeral: v.optional(v.boolean()),
  goalMode: v.boolean(),
  /** Present while the owner's Goal is paused for the sake of this job. */
  pausedGoal: v.optional(PAUSED_GOAL),
  /** When that Goal was made active again. It goes on only after a turn, so from then on the notice is always sent. */
  goalResumedAt: MAYBE_TEXT,
  /** From the launch's environment, which a hook does not share. */
  completionMode: v.optional(v.picklist(COMPLETION_MODES)),
  /** The launch flag or else the preference. Null leaves the banner to the surface. */
  notifyUser: v.nullable(v.boolean()),
  /** Present only when the user asked for both the banner and this name. */
  bannerName: MAYBE_TEXT,
  bannerAt: MAYBE_TEXT,
  launchBoundary: v.optional(v.object({ at: TEXT, turnId: TEXT })),
  outcome: v.optional(
    v.object({ status: v.picklist(END_STATUSES), exitCode: v.nullish(v.pipe(v.number(), v.safeInteger())) }),
  ),
  resultViewedAt: MAYBE_TEXT,
  delivery: v.variant("status", [
    v.object({ status: v.picklist(["disabled", "unavailable", "pending", "failed"]), sent: v.optional(v.undefined()) }),
    v.object({
      status: v.literal("delivering"),
      notifier: v.custom<Claimant>(isObject),
      since: TEXT,
      sent: MAYBE_SENT,
    }),
    v.object({ status: v.literal("accepted"), sent: SENT, lookupFailedAt: MAYBE_TEXT }),
    v.object({ status: v.literal("delivered"), sent: SENT, recapAt: MAYBE_TEXT, pickupId: MAYBE_TEXT }),
    v.object({
      status: v.literal("fallback_notified"),
      at: TEXT,
      sent: MAYBE_SENT,
      pickupId: MAYBE_TEXT,
      stopNotice: MAYBE_TEXT,
    }),
    v.object({ status: v.literal("suppressed"), sent: MAYBE_SENT }),
  ]),
  attempts: v.number(),
  /** Why each transport passed the latest attempt on. */
  skipped: v.record(TRANSPORT, TEXT),
});

/** The relay's own record of a job: `relay.json` in the job's directory. */
export type RelayRecord = v.InferOutput<typeof RECORD>;

/** How a job ended: all that a notice or a banner says of it. */
export type JobOutcome = NonNullable<RelayRecord["outcome"]>;

/** A Goal that waits for a job. */
export type PausedGoal = v.InferOutput<typeof PAUSED_GOAL>;

/** Where the announcing of one job stands. */
export type Delivery = RelayRecord["delivery"];

/** A notice that Codex has, or may have. It is saved before the send begins. */
export type Sent = v.InferOutput<typeof SENT>;

/** A way to put a notice into a thread. */
export type TransportName = Sent["transport"];

/** The kind of Codex client that shows a thread. */
export type Surface = typeof SURFACES[number];

/** One of `COMPLETION_MODES`. */
export type CompletionMode = typeof COMPLETION_MODES[number];

/** Whether `value` can be the id of a job of either kind. */
export function isJobId(value: unknown): value is string {
  return v.is(JOB_ID, value);
}

/** Whether `value` can be the id of a Codex thread or turn. */
export function isCodexId(value: unknown): value is string {
  return v.is(CODEX_ID, value);
}

/** Whether the job has yet to be mentioned in a turn that the user can see. */
export function needsRecap({ delivery, resultViewedAt }: RelayRecord): boolean {
  return delivery.status === "delivered" && delivery.sent.transport === "app-server" && !delivery.recapAt &&
    !resultViewedAt;
}

/** Whether the job runs and its end will be announced. One launched with `--no-notify` is meant to be polled. */
export function isAwaited({ outcome, delivery }: RelayRecord): boolean {
  return !outcome && delivery.status === "pending";
}

/** A job's directory, and its record as last read. */
export interface Job {
  directory: string;
  record: RelayRecord;
}

/** Where a job's record is kept. */
export const recordFile = (directory: string): string => join(directory, "relay.json");

/** The record in a job's directory. Undefined when there is none, or none that can be trusted. */
export function readRelayRecord(directory: string): RelayRecord | undefined {
  return unlessDamaged(() => readRecord(recordFile(directory), RECORD));
}
