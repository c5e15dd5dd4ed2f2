import { UserError } from "../../../base/errors.ts";
import { PRODUCT } from "../../../base/product.ts";
import { counted, shellCommand } from "../../../base/text.ts";
import type { RunWorktree } from "../../../run/worktrees.ts";
import type { Conflict } from "../../../workspace/apply-plan.ts";
import { type ApplyResult, applyWorktree } from "../../../workspace/apply.ts";
import type { Input } from "../../command.ts";
import { printAs } from "../../output.ts";
import type { STORED_RUN_FLAGS } from "../../table/shared.ts";
import { describe, isFinished, select, title } from "./shared.ts";

/** A conflict with `changedBy`, the agents that changed its path earlier in the same apply, and what to do about it. */
type Outcome =
  | Exclude<ApplyResult, { status: "conflict" }>
  | { status: "conflict"; conflicts: (Conflict & { changedBy: string[] })[]; nextStep: string };

interface Applied {
  one: RunWorktree;
  result: Outcome;
}

function explain(result: ApplyResult, { agentId, worktree }: RunWorktree, earlier: Applied[], runId: string): Outcome {
  if (result.status !== "conflict") return result;
  const changedBy = (path: string): string[] =>
    earlier.filter(({ result }) => result.status === "applied" && result.paths.includes(path))
      .map(({ one }) => one.agentId ?? one.label);
  const command = (verb: string): string => shellCommand([PRODUCT, "worktrees", verb, runId, agentId ?? worktree.path]);
  return {
    status: "conflict",
    conflicts: result.conflicts.map((conflict) => ({ ...conflict, changedBy: changedBy(conflict.path) })),
    nextStep: `See its changes with ${command("diff")}. Make each of these files agree, in your project or in ` +
      `${worktree.path}, and then: ${command("apply")}`,
  };
}

function overallStatus(applied: Applied[]): Outcome["status"] {
  const statuses = applied.map(({ result }) => result.status);
  return statuses.includes("conflict") ? "conflict" : statuses.includes("applied") ? "applied" : "unchanged";
}

function linesOf(name: string, result: Outcome): string[] {
  if (result.status === "unchanged") return [`${name}: nothing to apply`];
  if (result.status !== "conflict") return [`${name}: applied ${counted(result.paths.length, "file")}`];
  const conflicts = result.conflicts.map(({ path, reason, changedBy }) => {
    const cause = changedBy.length ? ` (just changed by ${changedBy.join(", ")})` : "";
    return `conflict in ${JSON.stringify(path)}${cause}: ${reason}`;
  });
  return [`${name}: not applied`, ...[...conflicts, result.nextStep].map((line) => `[worktrees]   ${line}`)];
}

/** `worktrees apply`. Exits 1 if any agent's changes conflict; those of the others are applied all the same. */
export async function main({ flags, operands }: Input<typeof STORED_RUN_FLAGS>): Promise<number> {
  const { runId, chosen, passedOver } = await select(operands, isFinished);
  const running = chosen.find(({ state }) => state === "running");
  if (running) throw new UserError(`${running.agentId} is still working; wait for it, or skip it.`);
  const applied: Applied[] = [];
  for (const one of chosen) {
    applied.push({ one, result: explain(await applyWorktree(one.worktree), one, applied, runId) });
  }

  const status = overallStatus(applied);
  const record = {
    kind: "ultracode.workflow.worktrees.apply",
    version: 1,
    status,
    runId,
    worktrees: applied.map(({ one, result }) => ({ ...describe(one), ...result })),
    leftOut: passedOver.map(describe),
  };
  printAs(flags, record, () => [
    ...applied.length ? [] : [`[worktrees] ${runId} has no finished worktree to apply`],
    ...applied.flatMap(({ one, result }) => linesOf(title(one), result)),
    ...passedOver.map((one) => `${title(one)}: left out; name it to apply it`),
  ]);
  return status === "conflict" ? 1 : 0;
}
