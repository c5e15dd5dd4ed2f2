import { hashJson } from "../../base/hash.ts";
import type { HostCall } from "../../script/host.ts";
import type { PendingStep, Settle } from "../lifecycle.ts";
import type { StepCaller } from "./mod.ts";

/** `workspaceContext()`, which is replayed like an agent. */
export function callContext(
  { kind, options }: HostCall<"workspaceContext">,
  caller: StepCaller,
  settle: Settle,
): PendingStep {
  const { cwd, evidenceScope: scope } = caller.context.runtime;
  return caller.steps.take(caller.scope, {
    kind,
    identity: hashJson([kind, options, scope]),
    isWork: true,
    async run({ dispatch }): Promise<string> {
      await dispatch();
      const { workspaceContext } = await import("../../workspace/context/context.ts");
      return JSON.stringify(await workspaceContext({ cwd, scope }, options));
    },
  }, settle);
}

/** `changeEvidence()`, which every attempt reads afresh so that a resumed review sees what was fixed. */
export function callEvidence(
  { kind, options }: HostCall<"changeEvidence">,
  caller: StepCaller,
  settle: Settle,
): PendingStep {
  const { cwd, evidenceScope: scope, refPolicy } = caller.context.runtime;
  const diffBaseRef = (options.diffBaseRef ?? undefined) === undefined ? undefined : String(options.diffBaseRef);
  return caller.steps.take(caller.scope, {
    kind,
    identity: hashJson([kind, options, scope]),
    isWork: false,
    holds: () => false,
    async run(): Promise<string> {
      const { collectEvidence } = await import("../../workspace/evidence/evidence.ts");
      return JSON.stringify({ ...await collectEvidence({ cwd, scope, diffBaseRef }), refPolicy });
    },
  }, settle);
}
