import { UserError } from "../../../base/errors.ts";
import { counted } from "../../../base/text.ts";
import { type ApplyResult, applyWorktree } from "../../../workspace/apply.ts";
import type { Input } from "../../command.ts";
import { printLines, printRecord, wantsPlain } from "../../output.ts";
import type { REPORT_FLAGS } from "../../table/run.ts";
import { describe, isFinished, select, title } from "./shared.ts";

function linesOf(name: string, result: ApplyResult): string[] {
  if (result.status === "unchanged") return [`${name}: nothing to apply`];
  if (result.status !== "conflict") return [`${name}: applied ${counted(result.paths.length, "file")}`];
  const conflicts = result.conflicts.map(({ path, reason }) =>
    `[worktrees]   conflict in ${JSON.stringify(path)}: ${reason}`
  );
  return [`${name}: not applied`, ...conflicts];
}

/** `worktrees apply`. Exits 1 if any agent's changes conflict; those of the others are applied all the same. */
export async function main({ flags, operands }: Input<typeof REPORT_FLAGS>): Promise<number> {
  const { runId, chosen, passedOver } = await select(operands, isFinished);
  const running = chosen.find(({ state }) => state === "running");
  if (running) throw new UserError(`${running.agentId} is still working; wait for it, or skip it.`);
  const applied = [];
  for (const one of chosen) applied.push({ one, result: await applyWorktree(one.worktree) });

  const hasConflict = applied.some(({ result }) => result.status === "conflict");
  if (wantsPlain(flags)) {
    printLines([
      ...applied.length ? [] : [`[worktrees] ${runId} has no finished worktree to apply`],
      ...applied.flatMap(({ one, result }) => linesOf(title(one), result)),
      ...passedOver.map((one) => `${title(one)}: left out; name it to apply it`),
    ]);
  } else {
    printRecord({
      kind: "ultracode.workflow.worktrees.apply",
      version: 1,
      status: hasConflict
        ? "conflict"
        : applied.some(({ result }) => result.status === "applied")
        ? "applied"
        : "unchanged",
      runId,
      worktrees: applied.map(({ one, result }) => ({ ...describe(one), ...result })),
      leftOut: passedOver.map(describe),
    });
  }
  return hasConflict ? 1 : 0;
}
