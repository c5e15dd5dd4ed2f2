import { readFileSync, readlinkSync } from "node:fs";
import { unlessMissing } from "./files.ts";
import { isAlive, ownIdentity, type ProcessIdentity } from "./process-identity.ts";

/** A process that has claimed something, with the view of processes in which its pid has meaning. */
export interface Claimant extends ProcessIdentity {
  /** Linux only. */
  view?: { boot: string; pidNamespace: string };
}

let own: Claimant | undefined;

/** This process, as others can later judge it. */
export function ownClaimant(): Claimant {
  return own ??= {
    ...ownIdentity(),
    view: unlessMissing(() => ({
      boot: readFileSync("/proc/sys/kernel/random/boot_id", "latin1").trim(),
      pidNamespace: readlinkSync("/proc/self/ns/pid"),
    })),
  };
}

/** Whether the process has certainly ended. One in another PID namespace, as across Codex's sandbox, may live unseen. */
export function isKnownDead(claimant: Claimant): boolean {
  const { view } = ownClaimant();
  if (claimant.view?.boot !== view?.boot) return true;
  return claimant.view?.pidNamespace === view?.pidNamespace && !isAlive(claimant);
}
