import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { WorkflowError } from "../../base/errors.ts";
import { makePrivateDirectory, writeAtomically } from "../../base/files.ts";
import { hashJson } from "../../base/hash.ts";
import { stateRoot } from "../../base/homes.ts";
import { prettyJson } from "../../base/json.ts";
import { counted, preview } from "../../base/text.ts";
import type { WorkflowSource } from "../../journal/terms.ts";
import type { Script } from "../../script/script.ts";
import { type Grants, grantsOf } from "../../settings/grants.ts";
import type { RunOptions } from "../../settings/types.ts";
import { progressEvent } from "../../view/envelope.ts";
import type { ProgressEvent } from "../../view/events.ts";
import { describeGrants } from "../../view/format.ts";
import type { RunPlan } from "../request.ts";

/** How a review reaches the user. */
export interface Reviewer {
  onEvent?(event: ProgressEvent): void;
  /** Asks the user whether the workflow may run. Leave it out where nobody can be asked. */
  ask?(request: ProgressEvent<"workflow.permission.required">): Promise<boolean>;
}

/** A script that is about to run. */
export interface ReviewedScript {
  script: Script;
  workflowSource: WorkflowSource;
  /** Someone other than the user may have put it where it is. */
  isSaved: boolean;
  hides?: string[];
}

/** Whether scripts from there are found by name, rather than pointed at by the user. */
export function isSavedSource(source: WorkflowSource): boolean {
  return source === "project" || source === "user" || source === "plugin";
}

/** An approval is a file whose name is the hash of what was approved, so looking one up reads nothing. */
function approvalFile(scriptHash: string, grants: Grants): string {
  // `auto` grants no power, so it needs no approval of its own.
  const powers = Object.fromEntries(
    Object.entries(grants).map(([name, value]) => [name, value === "auto" ? "disabled" : value]),
  );
  return join(stateRoot(), "approvals", `${hashJson({ scriptHash, grants: powers }).slice(-64)}.json`);
}

function remember({ hash: scriptHash, meta }: Script, grants: Grants): void {
  const file = approvalFile(scriptHash, grants);
  const approval = { version: 1, workflowName: meta.name, scriptHash, grants, approvedAt: new Date().toISOString() };
  makePrivateDirectory(dirname(file));
  writeAtomically(file, prettyJson(approval));
}

function denied({ meta }: Script, why: string): WorkflowError {
  return new WorkflowError("workflow_permission_denied", `${meta.name} may not run: ${why}.`);
}

function needsAnswer({ workflowSource, isSaved }: ReviewedScript, { permission }: RunOptions): boolean {
  return workflowSource !== "inline" && workflowSource !== "built_in" && (isSaved || permission === "deny");
}

function refuseIfDenied(script: Script, { permission }: RunOptions): void {
  if (permission === "deny") throw denied(script, "--permission is deny");
}

function isApproved({ hash }: Script, options: RunOptions): boolean {
  return options.permission !== "deny" && existsSync(approvalFile(hash, grantsOf(options)));
}

function requestFor(
  { script, workflowSource }: ReviewedScript,
  { options, taskId, runId }: RunPlan,
): ProgressEvent<"workflow.permission.required"> {
  const { meta, agentSites, workflowSites } = script;
  const calls = `${counted(agentSites.length, "agent() call site")}, each of which may run many times`;
  const commands = script.commands.length
    ? ` It runs these commands: ${[...new Set(script.commands)].map((text) => preview(text, 500)).join("; ")}.`
    : "";
  const nesting = workflowSites.length ? `, and ${counted(workflowSites.length, "workflow() call site")}` : "";
  return progressEvent("workflow.permission.required", {
    permissionRequestId: `permission_${randomUUID()}`,
    workflowName: meta.name,
    workflowSource,
    scriptHash: script.hash,
    riskSummary: `${script.file} has ${calls}${nesting}.${commands} ${describeGrants(grantsOf(options))}`,
    phases: meta.phases.map(({ title }) => title),
    requestedIsolationModes: script.firstWorktree ? ["worktree"] : [],
  }, { taskId, runId }) as ProgressEvent<"workflow.permission.required">;
}

/**
 * Resolves if the script may run under this plan.
 *
 * @param isExplicit The request itself chose `permission`, which then beats what is remembered.
 */
export async function review(
  reviewed: ReviewedScript,
  plan: RunPlan,
  isExplicit: boolean,
  reviewer: Reviewer,
): Promise<void> {
  const { script } = reviewed;
  const { options } = plan;
  if (!needsAnswer(reviewed, options) || (!isExplicit && isApproved(script, options))) return;
  const request = requestFor(reviewed, plan);
  reviewer.onEvent?.(request);
  refuseIfDenied(script, options);
  if (options.permission === "ask") {
    const noTerminal = "approving this text with these grants needs a terminal. Read it, then pass --permission allow";
    if (!reviewer.ask) throw denied(script, noTerminal);
    if (!await reviewer.ask(request)) throw denied(script, "you declined");
  }
  // A standing `allow` in the settings approves nothing for the day that it is removed.
  if (options.permission === "ask" || isExplicit) remember(script, grantsOf(options));
}

/** The same for a nested workflow that is named only while the script runs, when nobody can be asked. */
export function reviewUnattended(reviewed: ReviewedScript, options: RunOptions): void {
  const { script } = reviewed;
  if (!needsAnswer(reviewed, options) || options.permission === "allow") return;
  refuseIfDenied(script, options);
  if (!isApproved(script, options)) {
    throw denied(script, "it has not been approved. Read it, then resume with --permission allow");
  }
}
