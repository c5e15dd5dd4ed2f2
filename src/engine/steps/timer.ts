import { pendingDigest } from "../../journal/state.ts";
import type { HostCall } from "../../script/host.ts";
import type { PendingStep, Settle } from "../lifecycle.ts";
import type { StepCaller } from "./mod.ts";

/** `setTimeout()`. A firing is replayed only if the work that it overtook is pending again, and no other that was known. */
export function callTimer({ delayMs, repeats }: HostCall<"timer">, caller: StepCaller, settle: Settle): PendingStep {
  const { run: { attempt }, setTimer } = caller.context;
  return caller.steps.take(caller.scope, {
    kind: "timer",
    identity: `timer:${delayMs}`,
    isWork: false,
    isPassive: true,
    repeats,
    holds: ({ overtook }) =>
      overtook !== undefined && overtook.digest === pendingDigest(attempt, overtook.attemptIndex),
    run({ call, signal, dispatch }): Promise<string> {
      // Else a later attempt could replay the firing that this one has turned down.
      if (call.step.ending) dispatch().catch(() => {});
      return new Promise((resolve, reject) => {
        const clear = setTimer(() => resolve("null"), delayMs);
        signal.addEventListener("abort", () => (clear(), reject(signal.reason)));
      });
    },
  }, settle);
}
