// What a job, of any kind, asks of the relay. In order:
//
//   launcher   registerJob
//   worker     prepareDelivery (beside the work), then: save the outcome, recordOutcome, deliver
//   commands   readRelay; suppressForResult; suppressForCancel (before any signal)
//
// Whoever finds that a worker died calls recordOutcome, and has some process call deliver. Every function but
// registerJob may be called twice, and does nothing for a directory that has no relay record.
import { hasCode } from "../base/errors.ts";
import { type JobOutcome, readRelayRecord, type RelayRecord } from "./record/record.ts";
import { apply } from "./record/store.ts";
import { dropIfClosed } from "./record/thread-index.ts";
import type { RelayEvent } from "./record/transition.ts";
import { type RelayView, viewOf } from "./record/view.ts";

export { COMPLETION_MODE, type Preferences, preferencesFile } from "./preferences.ts";
export { readPreferences, updatePreferences } from "./preferences.ts";
export type { JobOutcome } from "./record/record.ts";
export { type Caller, callerOf, type LaunchFlags, ownerOf, registerJob, type Registration } from "./register.ts";
export type { NotificationView, RelayView } from "./record/view.ts";

/** Inside Codex's sandbox the state is read-only, and a command that reads a job must work there all the same. */
async function applyIfWritable(directory: string, event: RelayEvent): Promise<RelayRecord | undefined> {
  try {
    const record = await apply(directory, event);
    dropIfClosed(record);
    return record;
  } catch (error) {
    if (hasCode(error, "EROFS", "EACCES", "EPERM")) return undefined;
    throw error;
  }
}

/** The relay's fields of a job. */
export function readRelay(directory: string): RelayView | undefined {
  const record = readRelayRecord(directory);
  return record && viewOf(record);
}

/** Tells the relay how a job ended, once the job's own record says so. The first outcome stands. */
export async function recordOutcome(directory: string, { status, exitCode }: JobOutcome): Promise<void> {
  if (readRelayRecord(directory)?.outcome) return;
  await applyIfWritable(directory, { type: "ended", outcome: { status, exitCode: exitCode ?? null } });
}

/** Notes that the result of an ended job was read without `--peek`. Nothing announces it afterwards. */
export async function suppressForResult(directory: string): Promise<void> {
  const record = await applyIfWritable(directory, { type: "result_viewed" });
  if (record?.delivery.sent) await (await import("./deliver/lookup.ts")).withdrawIfUnwanted(record);
}

/** Notes that an active job is being cancelled. Its end is not announced. */
export async function suppressForCancel(directory: string): Promise<void> {
  await applyIfWritable(directory, { type: "cancel_requested" });
}

/** Asks Codex about the owner while the job runs, so that `deliver` need not. Optional; it never rejects. */
export async function prepareDelivery(directory: string): Promise<void> {
  // A failure here shows again in `deliver`, which asks once more.
  await (await import("./thread/owner.ts")).checkOwner(directory).catch(() => {});
}

/** Shows the banner and wakes the owner. It may take an hour when the owner stays busy, so call it detached. */
export async function deliver(directory: string): Promise<void> {
  await (await import("./deliver/notifier.ts")).notify(directory);
}
