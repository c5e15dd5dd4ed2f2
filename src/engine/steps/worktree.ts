import { invalidInput } from "../../base/errors.ts";
import { hashJson } from "../../base/hash.ts";
import type { Json } from "../../base/json.ts";
import { currentTree } from "../../journal/worktrees.ts";
import { type HostCall, MAX_VALUE_BYTES } from "../../script/host.ts";
import type { Context } from "../context.ts";
import type { PendingStep, Settle } from "../lifecycle.ts";
import { worktreeClaim } from "../worktrees.ts";
import type { StepCaller } from "./mod.ts";

/** Each reads the store, so it needs no directory. */
async function perform({ name, action }: HostCall<"worktree">, { run, worktrees, isPretence }: Context): Promise<Json> {
  const [tree, worktree] = [currentTree(run, name), run.namedWorktrees.get(name)?.worktree];
  const tools = tree !== null && await import("../../workspace/worktree/worktree.ts");
  if (action === "diff") {
    const patch = tools && await tools.diffWorktree(worktree!, tree, { hasBinary: false });
    if (patch && patch.length > MAX_VALUE_BYTES / 2) throw invalidInput(`The diff of ${name} is larger than 32 MiB.`);
    return isPretence ? "(placeholder diff)" : patch ? patch.toString() : "";
  }
  const files = tools ? (await tools.listChanges(worktree!, tree)).map(({ path }) => path) : [];
  if (action === "discard" && worktree) await worktrees.remove(name);
  return { worktree: name, kept: action === "keep", files };
}

/** The methods of `worktree()`. */
export function callWorktree(asked: HostCall<"worktree">, caller: StepCaller, settle: Settle): PendingStep {
  const { context, steps, scope } = caller;
  const { kind, name, action, message } = asked;
  const begin = (finish: Settle): PendingStep =>
    steps.take(scope, {
      kind,
      identity: hashJson([kind, name, action, message, currentTree(context.run, name)]),
      isWork: true,
      started: (callKey) => ({
        kind: "workflow.call.started",
        callKey,
        stepKind: kind,
        isWork: true,
        place: { name, action, message },
      }),
      run: async ({ dispatch }) => (await dispatch(), JSON.stringify(await perform(asked, context))),
    }, finish);
  return context.turns.take([worktreeClaim(name, action === "diff")], begin, settle);
}
