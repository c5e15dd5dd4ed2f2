import { counted } from "../../../base/text.ts";
import { listChanges } from "../../../workspace/worktree-changes.ts";
import type { Input } from "../../command.ts";
import { printAs } from "../../output.ts";
import type { STORED_RUN_FLAGS } from "../../table/shared.ts";
import { describe, select, title } from "./shared.ts";

/** `worktrees list`. */
export async function main({ flags, operands }: Input<typeof STORED_RUN_FLAGS>): Promise<number> {
  const { runId, chosen } = await select(operands);
  const worktrees = [];
  const lines = chosen.length ? [] : [`[worktrees] ${runId} has none`];
  for (const one of chosen) {
    const changes = await listChanges(one.worktree);
    worktrees.push({ ...describe(one), changes });
    lines.push(
      `${title(one)}: ${counted(changes.length, "change")} in ${one.worktree.path}`,
      ...changes.map(({ status, path }) => `[worktrees]   ${status} ${JSON.stringify(path)}`),
    );
  }
  const record = { kind: "ultracode.workflow.worktrees", version: 1, runId, count: worktrees.length, worktrees };
  printAs(flags, record, () => lines);
  return 0;
}
