import type { Claimant } from "../../base/process-identity.ts";
import { type Delivery, type JobOutcome, needsRecap, type RelayRecord, type TransportName } from "./record.ts";

/** What a notifier reports of the claim that it holds. */
export type NotifierEvent =
  | { type: "sending"; transport: TransportName; notice: string }
  | { type: "confirmed"; turnId: string }
  /** Codex has the notice, or may have it. */
  | { type: "accepted"; turnId?: string }
  | { type: "released" };

/** Something that happens to a job's delivery. */
export type RelayEvent =
  | { type: "ended"; outcome: JobOutcome }
  | { type: "result_viewed" }
  | { type: "cancel_requested" }
  | { type: "claimed"; notifier: Claimant }
  | NotifierEvent & { notifier: Claimant }
  /** The claim made at `since` is stale. */
  | { type: "notifier_lost"; since: string }
  /** The tries are used up, or the idle watch has expired. */
  | { type: "gave_up" }
  /** The prompt of a turn is this text. */
  | { type: "notice_arrived"; notice: string; turnId?: string }
  /** The model has answered in the turn that the notice began. */
  | { type: "notice_answered" }
  /** What Codex said when asked for the notice: a turn has it, or nothing has it any more, or no answer. */
  | { type: "found_in_turn"; turnId: string }
  | { type: "notice_absent" }
  | { type: "lookup_failed" }
  | { type: "picked_up"; pickupId: string }
  /** The hook died before it printed. */
  | { type: "pickup_abandoned"; pickupId: string }
  /** A Stop hook gave this notice as its reason; without one, that continuation is over. */
  | { type: "stop_continuation"; notice?: string }
  /** That continuation was cut short before the model answered. */
  | { type: "stop_unanswered" }
  /** The job has ended, and the Goal that was paused for it is active again, or is the user's to decide on. */
  | { type: "goal_released"; isResumed: boolean };

function afterNotifier(delivery: Delivery, event: NotifierEvent, at: string): Delivery | undefined {
  if (delivery.status !== "delivering") return undefined;
  const { sent } = delivery;
  switch (event.type) {
    case "sending":
      return { ...delivery, sent: { transport: event.transport, notice: event.notice, at } };
    case "confirmed":
      return sent && { status: "delivered", sent: { ...sent, turnId: event.turnId } };
    case "accepted":
      return sent && { status: "accepted", sent: { ...sent, turnId: event.turnId ?? sent.turnId } };
    case "released":
      return sent?.verifiedAt ? { status: "accepted", sent } : { status: "pending" };
  }
}

function afterArrival(delivery: Delivery, notice: string, at: string, turnId?: string): Delivery | undefined {
  if (delivery.status === "fallback_notified") {
    return delivery.stopNotice === notice ? { ...delivery, stopNotice: undefined } : undefined;
  }
  if (delivery.status !== "delivering" && delivery.status !== "accepted") return undefined;
  if (delivery.sent?.notice !== notice || delivery.sent.verifiedAt) return undefined;
  // The turn may yet end before any model has had the notice.
  return { ...delivery, sent: { ...delivery.sent, verifiedAt: at, ...turnId && { turnId } } };
}

/** Whether the job's notice has begun a turn, in which no model is yet known to have answered. */
export function awaitsAnswer({ status, sent }: Delivery): boolean {
  // Hooks do not follow a portable turn, and its notifier does.
  return (status === "delivering" || status === "accepted") && Boolean(sent?.verifiedAt) &&
    sent!.transport !== "app-server";
}

function ranToItsEnd({ status, exitCode }: JobOutcome): boolean {
  return ["completed", "partial", "waiting"].includes(status) || (status === "failed" && typeof exitCode === "number");
}

function isSilenced({ resultViewedAt, goalResumedAt }: RelayRecord): boolean {
  return Boolean(resultViewedAt) && !goalResumedAt;
}

function nextDelivery(record: RelayRecord, event: RelayEvent, at: string): Delivery | undefined {
  const { delivery, outcome } = record;
  const { status, sent } = delivery;
  switch (event.type) {
    case "ended":
      if (outcome) return undefined;
      // Before its end, only a cancel suppresses a job. One that came too late must not hide that the work was done.
      return status === "suppressed" && ranToItsEnd(event.outcome) ? { status: "pending" } : delivery;
    case "result_viewed":
      if (!outcome || record.resultViewedAt) return undefined;
      return status === "fallback_notified" ? { status: "suppressed", sent } : delivery;
    case "cancel_requested":
      return outcome || status !== "pending" ? undefined : { status: "suppressed" };
    case "claimed":
      if (!outcome || status !== "pending") return undefined;
      return { status: "delivering", notifier: event.notifier, since: at };
    case "sending":
    case "confirmed":
    case "accepted":
    case "released": {
      const holder = status === "delivering" ? delivery.notifier : undefined;
      if (holder?.pid !== event.notifier.pid || holder.startedAt !== event.notifier.startedAt) return undefined;
      if (event.type === "sending" && isSilenced(record)) return { status: "suppressed" };
      return afterNotifier(delivery, event, at);
    }
    case "notifier_lost":
      if (status !== "delivering" || delivery.since !== event.since) return undefined;
      return afterNotifier(delivery, { type: sent ? "accepted" : "released" }, at);
    case "gave_up":
      return status === "pending" ? { status: "failed" } : undefined;
    case "notice_arrived":
      return afterArrival(delivery, event.notice, at, event.turnId);
    case "notice_answered":
      if (!sent || !awaitsAnswer(delivery)) return undefined;
      return sent.transport === "codex-queue"
        ? { status: "fallback_notified", at, sent }
        : { status: "delivered", sent };
    case "found_in_turn":
      return status === "accepted" ? { status: "delivered", sent: { ...sent, turnId: event.turnId } } : undefined;
    case "notice_absent":
      // Never `pending`: what may have been accepted is not sent again, only mentioned by a hook.
      return status === "accepted" ? { status: "failed" } : undefined;
    case "lookup_failed":
      return status === "accepted" ? { ...delivery, lookupFailedAt: at } : undefined;
    case "picked_up":
      if (status === "delivered" && needsRecap(record)) return { ...delivery, recapAt: at, pickupId: event.pickupId };
      if (!outcome || (status !== "pending" && status !== "failed")) return undefined;
      return { status: "fallback_notified", at, pickupId: event.pickupId };
    case "pickup_abandoned":
      if (!("pickupId" in delivery) || delivery.pickupId !== event.pickupId) return undefined;
      return delivery.status === "delivered" ? { status: "delivered", sent: delivery.sent } : { status: "failed" };
    case "stop_continuation":
      return status === "fallback_notified" ? { ...delivery, stopNotice: event.notice } : undefined;
    case "stop_unanswered":
      return status === "fallback_notified" && delivery.stopNotice ? { status: "failed" } : undefined;
    case "goal_released":
      if (!outcome || !record.pausedGoal) return undefined;
      return event.isResumed && status === "suppressed" && !sent ? { status: "pending" } : delivery;
  }
}

/** The record after `event` at time `at`, or undefined when the event does not apply and nothing changes. */
export function transition(record: RelayRecord, event: RelayEvent, at: string): RelayRecord | undefined {
  const delivery = nextDelivery(record, event, at);
  if (!delivery) return undefined;
  const next = { ...record, delivery };
  if (event.type === "ended") next.outcome = event.outcome;
  if (event.type === "result_viewed") next.resultViewedAt = at;
  if (event.type === "claimed") next.attempts += 1;
  if (event.type === "goal_released") next.pausedGoal = undefined;
  if (event.type === "goal_released" && event.isResumed) next.goalResumedAt = at;
  // A result that has been read ends all announcing, also once an attempt that was under way comes back.
  if (isSilenced(next) && ["pending", "failed", "accepted"].includes(delivery.status)) {
    next.delivery = { status: "suppressed", sent: delivery.sent };
  }
  return next;
}
