import { Buffer } from "node:buffer";
import process from "node:process";
import { explainedInSandbox, refuseUnlessWritable } from "../../base/codex-sandbox.ts";
import { stateRoot } from "../../base/homes.ts";
import { counted, inert } from "../../base/text.ts";
import { findAttempt } from "../../jobs/workflow/find.ts";
import { applyWorktrees, describeWorktrees, dropWorktrees, patchesOf } from "../../run/worktrees/actions.ts";
import type { Landed, WorktreeSummary } from "../../run/worktrees/records.ts";
import type { Input } from "../command.ts";
import { printAs, printError } from "../output.ts";
import type { APPLY_FLAGS } from "../table/run.ts";
import type { IGNORED_CWD_FLAG, STORED_RUN_FLAGS } from "../table/shared.ts";

/** How plain lines name a worktree. */
function title({ agentId, label, state, disposition }: WorktreeSummary): string {
  const isPlain = disposition === "open";
  const facts = [
    (isPlain || state !== "completed") && state,
    !isPlain && disposition.replace("only_ignored", "no changes that git sees"),
  ];
  return `[worktrees] ${agentId ? `${agentId} ` : ""}${label} (${facts.filter(Boolean).join(", ")})`;
}

/** Git needs temporary files to read a worktree's directory, and a read-only sandbox allows none. */
function adviseTool(error: unknown): never {
  throw explainedInSandbox(error, "worktrees_diff");
}

/** `worktrees list`. */
export async function worktreesListCommand(
  { flags, operands: [run, ...names] }: Input<typeof STORED_RUN_FLAGS>,
): Promise<number> {
  printAs(flags, await describeWorktrees(await findAttempt(run!), names).catch(adviseTool), ({ runId, worktrees }) => [
    ...worktrees.length ? [] : [`[worktrees] ${runId} has none`],
    ...worktrees.flatMap((one) => [
      `${title(one)}: ${counted(one.changes.length, "change")}${one.path ? ` in ${one.path}` : ""}`,
      ...one.changes.map(({ status, path }) => `[worktrees]   ${status} ${JSON.stringify(path)}`),
    ]),
  ]);
  return 0;
}

/** `worktrees diff`. Only the patch goes to stdout, and byte for byte unless that is a terminal. */
export async function worktreesDiffCommand(
  { operands: [run, ...names] }: Input<typeof IGNORED_CWD_FLAG>,
): Promise<number> {
  try {
    for await (const [one, patch] of patchesOf(await findAttempt(run!), names)) {
      printError(patch ? title(one) : `${title(one)}: left out; name it to see its changes`);
      if (patch) process.stdout.write(process.stdout.isTTY ? inert(Buffer.from(patch).toString()) : patch);
    }
  } catch (error) {
    adviseTool(error);
  }
  return 0;
}

/** `worktrees drop`. */
export async function worktreesDropCommand(
  { flags, operands: [run, ...names] }: Input<typeof STORED_RUN_FLAGS>,
): Promise<number> {
  refuseUnlessWritable(stateRoot(), "worktrees cannot be deleted");
  printAs(
    flags,
    await dropWorktrees(await findAttempt(run!), names),
    ({ runId, dropped }) =>
      dropped.length ? dropped.map((one) => `${title(one)}: dropped`) : [`[worktrees] ${runId} has none`],
  );
  return 0;
}

function linesOf(one: WorktreeSummary & Landed): string[] {
  const name = `[worktrees] ${one.agentId ? `${one.agentId} ` : ""}${one.label} (${one.state})`;
  if (one.status === "unchanged") return [`${name}: nothing to apply`];
  if (one.status !== "conflict") {
    const commits = one.commits ? ` as ${counted(one.commits.length, "commit")} on ${one.branch ?? "HEAD"}` : "";
    return [`${name}: applied ${counted(one.paths.length, "file")}${commits}`];
  }
  const conflicts = one.conflicts.map(({ path, reason, changedBy }) => {
    const cause = changedBy.length ? ` (just changed by ${changedBy.join(", ")})` : "";
    return `conflict in ${JSON.stringify(path)}${cause}: ${reason}`;
  });
  return [`${name}: not applied`, ...[...conflicts, one.nextStep].map((line) => `[worktrees]   ${line}`)];
}

/** `worktrees apply`. Exits 1 if any worktree conflicts; the others are applied all the same. */
export async function worktreesApplyCommand(
  { flags, operands: [run, ...names] }: Input<typeof APPLY_FLAGS>,
): Promise<number> {
  refuseUnlessWritable(stateRoot(), "an apply cannot be recorded", "worktrees_apply");
  const record = await applyWorktrees(await findAttempt(run!), names, flags);
  printAs(flags, record, ({ runId, worktrees, leftOut }) => [
    ...worktrees.length ? [] : [`[worktrees] ${runId} has no finished or kept worktree to apply`],
    ...worktrees.flatMap(linesOf),
    ...leftOut.map((one) => `${title(one)}: left out; name it to apply it`),
  ]);
  return record.status === "conflict" ? 1 : 0;
}
