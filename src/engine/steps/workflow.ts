import { invalidInput } from "../../base/errors.ts";
import { hashJson } from "../../base/hash.ts";
import type { HostCall } from "../../script/host.ts";
import { worksIn } from "../../settings/grants.ts";
import { type PendingStep, Scope, type Settle } from "../lifecycle.ts";
import type { StepCaller } from "./mod.ts";

/** `workflow()`. Its ending follows from its own steps, so it is never recorded: every attempt runs the child again. */
export function callWorkflow({ target, args }: HostCall<"workflow">, caller: StepCaller, settle: Settle): PendingStep {
  const { context: { runtime, loadChild, run, store, deliveries }, scope } = caller;
  if (!worksIn(runtime.grants.nestedWorkflows, caller.script.dialect)) {
    throw invalidInput("workflow() needs --nested-workflows enabled.");
  }
  if (scope.id) throw invalidInput("A nested workflow cannot call workflow(): nesting is one level deep.");
  const script = loadChild(target, args);
  // Not the script's text: an edit to a child must spare the calls that it leaves alone.
  const { callKey } = scope.next(hashJson(["workflow", script.meta.name, args]));
  const [childId, scriptHash] = ["script" in target ? callKey : JSON.stringify(target), script.hash];
  if (run.children.get(childId) !== scriptHash) store.append({ kind: "workflow.child.started", childId, scriptHash });
  const child = caller.nest(script, new Scope(callKey), (end) => {
    const outcome = "json" in end
      ? end
      : { error: { code: end.error.reason, message: end.error.message, overLimit: end.overLimit } };
    deliveries.immediate(() => settle(outcome));
  });
  deliveries.immediate(() => child.start(args));
  // Only the main script nests, and its end is that of the attempt.
  return { cancel(): void {} };
}
