import type { Delivery, RelayRecord, Surface, TransportName } from "./record.ts";

/** The `notification` field of a job. */
export interface NotificationView {
  status: Delivery["status"];
  presentation: "disabled" | "status-only" | "durable-refresh-required";
  transport: TransportName | null;
  turnId: string | null;
  attempts: number;
  relayPid: number | null;
  hookNotifiedAt: string | null;
  ordinaryPromptRecapInjectedAt: string | null;
  launchBoundaryInjectedAt: string | null;
  launchBoundaryTurnId: string | null;
  skipped: Partial<Record<TransportName, string>>;
}

/** The fields that the relay adds to a job as commands show it. */
export interface RelayView {
  goalMode: boolean;
  notifyUser: boolean;
  launchThreadId: string | null;
  ownerThreadId: string | null;
  ownerSurface: Surface;
  resultViewedAt: string | null;
  notification: NotificationView;
}

/** What users see of a record. */
export function viewOf(record: RelayRecord): RelayView {
  const { delivery, ownerThreadId } = record;
  const ownedPresentation = ownerThreadId ? "durable-refresh-required" : "status-only";
  return {
    goalMode: record.goalMode,
    notifyUser: record.notifyUser ?? record.ownerSurface === "cli",
    launchThreadId: record.launchThreadId,
    ownerThreadId,
    ownerSurface: record.ownerSurface ?? "unknown",
    resultViewedAt: record.resultViewedAt ?? null,
    notification: {
      status: delivery.status,
      presentation: delivery.status === "disabled" ? "disabled" : ownedPresentation,
      transport: delivery.sent?.transport ?? null,
      turnId: delivery.sent?.turnId ?? null,
      attempts: record.attempts,
      relayPid: delivery.status === "delivering" ? delivery.notifier.pid : null,
      hookNotifiedAt: delivery.status === "fallback_notified" ? delivery.at : null,
      ordinaryPromptRecapInjectedAt: delivery.status === "delivered" ? delivery.recapAt ?? null : null,
      launchBoundaryInjectedAt: record.launchBoundary?.at ?? null,
      launchBoundaryTurnId: record.launchBoundary?.turnId ?? null,
      skipped: record.skipped,
    },
  };
}

/** Whether the end of a job is to be announced to a conversation. */
export function expectsNotice(job: Partial<Pick<RelayView, "ownerThreadId" | "notification">>): boolean {
  return Boolean(job.ownerThreadId) && job.notification?.status !== "disabled";
}
