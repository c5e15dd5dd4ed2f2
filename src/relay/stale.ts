import { isKnownDead } from "../base/liveness.ts";
import type { Job } from "./read-record.ts";
import { apply } from "./store.ts";

/** A dead notifier's `codex queue` may outlive it for a moment. */
const GRACE_MS = 5000;
/** Longer than the longest turn timeout. */
const LONGEST_CLAIM_MS = 11 * 60_000;

/** Takes a job back from a notifier that died or hangs. What that notifier began to send counts as accepted. */
export async function releaseIfStale(job: Job): Promise<Job> {
  const { directory, record: { delivery } } = job;
  if (delivery.status !== "delivering") return job;
  const age = Date.now() - Date.parse(delivery.sent?.at ?? delivery.since);
  if (age < GRACE_MS || (age < LONGEST_CLAIM_MS && !isKnownDead(delivery.notifier))) return job;
  return { directory, record: await apply(directory, { type: "notifier_lost", since: delivery.since }) ?? job.record };
}
