import { WorkflowError } from "../base/errors.ts";
import { hashJson } from "../base/hash.ts";
import type { JsonObject } from "../base/json.ts";
import { type Ending, isFailure } from "../journal/entries.ts";
import { shortKey } from "../journal/identity.ts";
import type { CallOutcome } from "../script/host.ts";
import type { Context } from "./context.ts";
import type { Scope } from "./scope.ts";

type Settle = (outcome: CallOutcome) => void;

/** A refusal goes to the script; anything else is no fault of the script's, and stops the run. */
function refusal(error: unknown): WorkflowError {
  if (error instanceof WorkflowError) return error;
  throw error;
}

/** Answers `workspaceContext()`, which is recorded and replayed like an agent. */
export function callWorkspaceContext(context: Context, scope: Scope, options: JsonObject, settle: Settle): void {
  const { history, store, deliveries } = context;
  const { callKey } = scope.next(hashJson(["workspaceContext", options, context.setup.options.evidenceScope]));
  const claim = history.claim(callKey);
  const invalidates = history.invalidationBy(claim);
  store.append("workflow.call.started", { callKey, invalidates });
  deliveries.pending.add(shortKey(callKey));
  const deliver = (ending: Ending): void => {
    store.append("workflow.call.ended", { callKey, ...ending });
    settle(deliveries.hand({ callKey, claim, invalidates }, ending));
  };

  const recorded = claim?.ending;
  if (recorded) return deliveries.recorded(claim, () => deliver(recorded));
  context.track(
    context.readWorkspace("workspaceContext", options).then(
      (value) => store.hold(JSON.stringify(value)),
      (error): Ending => ({ reason: refusal(error).reason, message: refusal(error).message }),
    ).then((ending) => deliveries.live(() => deliver(ending))),
  );
}

/** Answers `changeEvidence()`, which every attempt reads afresh so that a resumed review sees what was fixed. */
export function callChangeEvidence(context: Context, options: JsonObject, settle: Settle): void {
  context.track(
    context.readWorkspace("changeEvidence", options).then(
      (value): CallOutcome => ({ json: JSON.stringify(value) }),
      (error): CallOutcome => ({ error: { code: refusal(error).reason, message: refusal(error).message } }),
    ).then((outcome) => context.deliveries.live(() => settle(outcome))),
  );
}

/** Starts a timer, and returns what clears it. A firing replays only if all that it overtook is pending again. */
export function callTimer(context: Context, scope: Scope, delayMs: number, settle: Settle): () => void {
  const { history, store, deliveries } = context;
  const { callKey } = scope.next(`timer:${delayMs}`);
  let claim = history.claim(callKey);
  let isCleared = false;
  let clearLive: (() => void) | undefined;
  store.append("workflow.call.started", { callKey });

  const fire = (overtook: Ending): void => {
    store.append("workflow.call.ended", { callKey, ...overtook });
    deliveries.hand({ callKey, claim, invalidates: undefined }, overtook);
    settle({ json: "null" });
  };
  const fireLive = (): void => {
    if (!isCleared) fire(store.hold(JSON.stringify([...deliveries.pending])));
  };
  const startAfresh = (): void => {
    claim = undefined;
    clearLive = context.setTimer(() => deliveries.live(fireLive), delayMs);
  };

  const recorded = claim?.ending;
  if (!claim || !recorded || isFailure(recorded)) startAfresh();
  else {
    deliveries.recorded(claim, () => {
      if (isCleared) return;
      const overtook = JSON.parse(store.textOf(recorded)) as string[];
      if (overtook.every((key) => deliveries.pending.has(key))) fire(recorded);
      else startAfresh();
    });
  }
  return (): void => {
    isCleared = true;
    clearLive?.();
  };
}
