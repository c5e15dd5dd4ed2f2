import { messageOf } from "../../base/errors.ts";
import { ownClaimant } from "../../base/process-identity.ts";
import type { Job, RelayRecord, TransportName } from "../record/record.ts";
import { apply, applyToAll, updateRecord } from "../record/store.ts";
import { dropIfClosed, openJobs } from "../record/thread-index.ts";
import type { NotifierEvent } from "../record/transition.ts";
import type { ThreadReader } from "../thread/reader.ts";
import { APP_SERVER, DAEMON } from "./app-server.ts";
import { confirmNotice, withdrawIfUnwanted } from "./lookup.ts";
import { firstBatch, formatNotice } from "./notice.ts";
import { DESKTOP_IPC, VSCODE_IPC } from "./private-ipc.ts";
import { QUEUE } from "./queue.ts";
import { notAccepted, type SendOutcome, type Transport } from "./transport.ts";

/** The transports, in the order in which they are tried. */
const TRANSPORTS: Transport[] = [QUEUE, DAEMON, DESKTOP_IPC, VSCODE_IPC, APP_SERVER];

const MAX_REASON_LENGTH = 1024;

/** How one pass over the transports ended. After `sent`, nothing may be sent again. */
export type AttemptResult = "sent" | "busy" | "refused";

/** The jobs that this process has claimed for one notice. */
class Batch {
  constructor(public jobs: Job[]) {}

  /** Tells each job's record, and lets go of those that have moved on. */
  async report(event: NotifierEvent): Promise<void> {
    const changed = await applyToAll(this.jobs, { ...event, notifier: ownClaimant() });
    changed.forEach(({ record }) => dropIfClosed(record));
    this.jobs = changed.filter(({ record }) => event.type !== "sending" || record.delivery.status === "delivering");
  }

  /** Saves the notice in every record, so that a crash from here on is known to be uncertain. */
  async beginSending(transport: TransportName): Promise<string | undefined> {
    while (this.jobs.length) {
      const { length } = this.jobs;
      const notice = formatNotice(this.jobs.map(({ record }) => record));
      await this.report({ type: "sending", transport, notice });
      if (this.jobs.length === length) return notice;
    }
  }
}

async function claimBatch(directory: string): Promise<Batch | undefined> {
  const claim = { type: "claimed", notifier: ownClaimant() } as const;
  const record = await apply(directory, claim);
  if (!record) return undefined;
  const lead = { directory, record };
  const waiting = openJobs(record.ownerThreadId!).filter((job) =>
    job.record.id !== record.id && job.record.outcome && job.record.delivery.status === "pending"
  );
  return new Batch([lead, ...await applyToAll(firstBatch([lead, ...waiting]).slice(1), claim)]);
}

async function tryTransports(batch: Batch, owner: ThreadReader, skipped: RelayRecord["skipped"]): Promise<SendOutcome> {
  const { record } = batch.jobs[0]!;
  let isSettled = false;
  for (const transport of TRANSPORTS) {
    let reason = transport.whyUnusable(record);
    if (!reason) {
      if (transport.needsSettledOwner(record) && !(isSettled ||= await owner.isSettled())) return { kind: "busy" };
      const notice = await batch.beginSending(transport.name);
      if (!notice) break;
      // A transport throws only before it sends.
      const outcome = await transport.send({ record, owner, notice }).catch((error) => notAccepted(messageOf(error)));
      if (outcome.kind !== "not_accepted") return outcome;
      reason = outcome.reason;
    }
    skipped[transport.name] = reason.slice(0, MAX_REASON_LENGTH);
  }
  return notAccepted("No transport took the notice.");
}

/** Claims a pending job with its like siblings, and offers their notice to each transport in turn. */
export async function attemptDelivery(
  directory: string,
  owner: ThreadReader,
): Promise<AttemptResult | "claimed-by-rival"> {
  const batch = await claimBatch(directory);
  if (!batch) return "claimed-by-rival";
  const skipped: RelayRecord["skipped"] = {};
  const outcome = await tryTransports(batch, owner, skipped);
  for (const job of batch.jobs) await updateRecord(job.directory, (record) => ({ ...record, skipped }));
  if (outcome.kind === "busy" || outcome.kind === "not_accepted") {
    await batch.report({ type: "released" });
    return outcome.kind === "busy" ? "busy" : "refused";
  }
  const { turnId } = outcome;
  const isConfirmed = outcome.kind === "accepted" && turnId !== undefined;
  await batch.report(isConfirmed ? { type: "confirmed", turnId } : { type: "accepted", turnId });
  if (outcome.kind === "uncertain") await confirmNotice(batch.jobs);
  if (batch.jobs[0]) await withdrawIfUnwanted(batch.jobs[0].record);
  return "sent";
}
