import { basename } from "node:path";
import process from "node:process";
import { UserError } from "../../base/errors.ts";
import { PRODUCT } from "../../base/product.ts";
import { counted, inert, shellCommand } from "../../base/text.ts";
import { findAttempt } from "../../jobs/workflow/find.ts";
import { lineageOf } from "../../journal/attempts.ts";
import { type AgentWorktree, worktreesNamed, worktreesOf } from "../../run/worktrees.ts";
import type { Conflict } from "../../workspace/worktree/apply-plan.ts";
import { type ApplyResult, applyWorktree } from "../../workspace/worktree/apply.ts";
import { diffWorktree, listChanges } from "../../workspace/worktree/changes.ts";
import { removeWorktree } from "../../workspace/worktree/worktree.ts";
import type { Input } from "../command.ts";
import { printAs, printError } from "../output.ts";
import type { IGNORED_CWD_FLAG, STORED_RUN_FLAGS } from "../table/shared.ts";

/** What the operands of a `worktrees` command choose. */
interface Selection {
  runId: string;
  chosen: AgentWorktree[];
  /** Those that only naming them would choose. */
  passedOver: AgentWorktree[];
}

/** The named agent's worktrees; with no agent named, those that `byDefault` accepts. */
async function select(
  [run, agent]: string[],
  byDefault: (worktree: AgentWorktree) => boolean = () => true,
): Promise<Selection> {
  const directory = lineageOf(await findAttempt(run!)).newest;
  const runId = basename(directory);
  if (agent !== undefined) return { runId, chosen: worktreesNamed(directory, agent), passedOver: [] };
  const all = worktreesOf(directory);
  return { runId, chosen: all.filter(byDefault), passedOver: all.filter((worktree) => !byDefault(worktree)) };
}

/** Whether an agent finished its work, and no later attempt has replaced it. */
function isFinished({ state }: AgentWorktree): boolean {
  return state === "completed";
}

/** How records describe a worktree. */
function describe({ agentId, label, state, attemptIndex, worktree }: AgentWorktree): Record<string, unknown> {
  return { agentId, label, state, attemptIndex, path: worktree.path };
}

/** How plain lines name a worktree. */
function title({ agentId, label, state }: AgentWorktree): string {
  return `[worktrees] ${agentId ? `${agentId} ` : ""}${label} (${state})`;
}

/** `worktrees list`. */
export async function worktreesListCommand({ flags, operands }: Input<typeof STORED_RUN_FLAGS>): Promise<number> {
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

/** `worktrees diff`. Only the patch goes to stdout, and byte for byte unless that is a terminal. */
export async function worktreesDiffCommand({ operands }: Input<typeof IGNORED_CWD_FLAG>): Promise<number> {
  const { chosen, passedOver } = await select(operands, isFinished);
  for (const one of chosen) {
    const patch = await diffWorktree(one.worktree);
    printError(title(one));
    process.stdout.write(process.stdout.isTTY ? inert(patch.toString()) : patch);
  }
  for (const one of passedOver) printError(`${title(one)}: left out; name it to see its changes`);
  return 0;
}

/** `worktrees drop`. */
export async function worktreesDropCommand({ flags, operands }: Input<typeof STORED_RUN_FLAGS>): Promise<number> {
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

/** A conflict with `changedBy`, the agents that changed its path earlier in the same apply, and what to do about it. */
type Outcome =
  | Exclude<ApplyResult, { status: "conflict" }>
  | { status: "conflict"; conflicts: (Conflict & { changedBy: string[] })[]; nextStep: string };

interface Applied {
  one: AgentWorktree;
  result: Outcome;
}

function explain(
  result: ApplyResult,
  { agentId, worktree }: AgentWorktree,
  earlier: Applied[],
  runId: string,
): Outcome {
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
export async function worktreesApplyCommand({ flags, operands }: Input<typeof STORED_RUN_FLAGS>): Promise<number> {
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
