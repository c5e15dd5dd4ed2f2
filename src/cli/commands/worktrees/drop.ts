import { UserError } from "../../../base/errors.ts";
import { removeWorktree } from "../../../workspace/worktree.ts";
import type { Input } from "../../command.ts";
import { printAs } from "../../output.ts";
import type { STORED_RUN_FLAGS } from "../../table/shared.ts";
import { describe, select, title } from "./shared.ts";

/** `worktrees drop`. */
export async function main({ flags, operands }: Input<typeof STORED_RUN_FLAGS>): Promise<number> {
  const { runId, chosen } = await select(operands);
  const running = chosen.find(({ state }) => state === "running");
  if (running) {
    throw new UserError(`${running.agentId} is still working, so nothing was dropped. Cancel the run first.`);
  }
  for (const { worktree } of chosen) await removeWorktree(worktree);
  const record = { kind: "ultracode.workflow.worktrees.drop", version: 1, runId, dropped: chosen.map(describe) };
  const lines = chosen.length ? chosen.map((one) => `${title(one)}: dropped`) : [`[worktrees] ${runId} has none`];
  printAs(flags, record, () => lines);
  return 0;
}
