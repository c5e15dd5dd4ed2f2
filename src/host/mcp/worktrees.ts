import { Buffer } from "node:buffer";
import { invalidInput } from "../../base/errors.ts";
import { isWithin, real } from "../../base/paths.ts";
import { PRODUCT } from "../../base/product.ts";
import { findAttempt } from "../../jobs/workflow/find.ts";
import { applyWorktrees, describeWorktrees, patchesOf, repositoriesOf } from "../../run/worktrees/actions.ts";
import type { LandingOptions } from "../../run/worktrees/records.ts";
import type { McpCaller } from "./caller.ts";
import { confinedMerge } from "./confined-merge.ts";
import { WORKFLOW_TRUST } from "./job-handle.ts";
import { canWrite, writableSettings, writesEverywhere } from "./policy.ts";
import { bounded, pieceOf } from "./tool.ts";

interface Choice {
  id: string;
  names?: string[];
}

/** The run, if git may read its worktrees outside the sandbox on this caller's behalf. */
async function reachRun(id: string, { policy }: McpCaller): Promise<{ attempt: string; repositories: string[] }> {
  const refuse = (reason: string): Error =>
    invalidInput(`${reason}. The user can do this in a terminal, with ${PRODUCT} worktrees.`);
  if (!policy.readsEverything) throw refuse("This conversation's sandbox hides some files, which a worktree may hold");
  const attempt = await findAttempt(id);
  const repositories = repositoriesOf(attempt).map(real);
  const open = repositories.map((repository) => writableSettings(policy, repository)).find(Boolean);
  if (open) throw refuse(`Git would obey ${open} outside the sandbox, and this conversation can write there`);
  return { attempt, repositories };
}

/** `worktrees_diff` */
export async function diffAs(caller: McpCaller, input: Choice & { bytes: number; since?: number }): Promise<object> {
  const { id, names = [], bytes, since } = input;
  const { attempt } = await reachRun(id, caller);
  const patches: Uint8Array[] = [];
  const inPatch: string[] = [];
  for await (const [{ agentId, label }, patch] of patchesOf(attempt, names)) {
    if (!patch) continue;
    inPatch.push(agentId ?? label);
    patches.push(patch);
  }
  const listing = bounded({ ...await describeWorktrees(attempt, names), inPatch });
  return { ...listing, patch: pieceOf(Buffer.concat(patches), bytes, since), ...WORKFLOW_TRUST };
}

/** `worktrees_apply` */
export async function applyAs(
  caller: McpCaller,
  { id, names = [], ...options }: Choice & LandingOptions,
): Promise<object> {
  const { policy, sandboxState, cwd } = caller;
  const { attempt, repositories } = await reachRun(id, caller);
  const isFree = writesEverywhere(policy);
  const closed = repositories.find((repository) =>
    !canWrite(policy, repository) && !policy.rules.some((rule) => rule.isWritable && isWithin(rule.path, repository))
  );
  if (closed) throw invalidInput(`This conversation cannot write in ${closed}. Nothing was applied.`);
  if (!isFree && (options.commit || options.branch !== undefined)) {
    throw invalidInput(
      "commit and branch write to .git, which this conversation cannot. Nothing was applied. Leave them out, or run " +
        `this in your shell with a one-time escalation: ${PRODUCT} worktrees apply ${id} --commit (or --branch)`,
    );
  }
  const merge = isFree ? undefined : confinedMerge({ codexExecutable: caller.codex(), sandboxState }, cwd);
  const record = await applyWorktrees(attempt, names, options, merge);
  const nextStep =
    "See its changes with worktrees_diff. Make each of these files in the project agree, and apply again.";
  const worktrees = record.worktrees.map((one) => one.status === "conflict" ? { ...one, nextStep } : one);
  const conflictCount = worktrees.filter(({ status }) => status === "conflict").length;
  return { ...bounded({ ...record, worktrees }), conflictCount, ...WORKFLOW_TRUST };
}
