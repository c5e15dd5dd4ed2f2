import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { pick } from "../../base/collections.ts";
import { invalidInput, WorkflowError } from "../../base/errors.ts";
import { nestingFault } from "../../base/json.ts";
import { findCodex } from "../../codex/locate.ts";
import { newRunDirectory, siblingOf } from "../../journal/layout.ts";
import { flagFor, type Grants, NO_GRANTS } from "../../settings/grants.ts";
import type { RunOptions } from "../../settings/types.ts";
import type { RunPlan, RunRequest } from "../request.ts";
import { forecast } from "./forecast.ts";
import { UnmetNeeds } from "./needs.ts";
import { review, type Reviewer } from "./permission.ts";
import { mayStartAgents, type Resolved, resolveRequest } from "./resolve.ts";

/** A resume inherits these, or must decide them anew. */
const NOT_REPEATED: (keyof RunOptions)[] = [
  "reasoningEffort",
  "agentTypes",
  "maxAgents",
  "maxTokens",
  "maxQuota",
  "permission",
  "timeoutMs",
];

/** The refusal of a review that has nothing to read. */
export class NothingToReview extends WorkflowError {}

/** How a plan is made. */
export interface PlanOptions extends Reviewer {
  /** The run will get a backend of the caller's, so Codex need not be installed. */
  hasOwnBackend?: boolean;
  /** Asks the user whether to grant what the script needs, or to go without. Undefined leaves the launch refused. */
  askToGrant?(unmet: UnmetNeeds): Promise<Partial<Grants> | undefined>;
}

function resumeWordsFor(
  { cwd, options, settings }: Resolved,
  { command, resumeWith }: RunRequest,
): RunPlan["resumeWords"] {
  const usual: Partial<RunOptions> = { ...settings.run, ...NO_GRANTS };
  const left = resumeWith ? [...NOT_REPEATED, "executionMode", "progress"] : NOT_REPEATED;
  const repeated = (Object.keys(options) as (keyof RunOptions)[]).filter((name) =>
    !left.includes(name) && [usual[name], settings.run[name]].some((value) => `${value}` !== `${options[name]}`)
  );
  const flags = [...repeated.flatMap((name) => flagFor(name, options[name])), ...command ? ["--command", command] : []];
  return resumeWith
    ? [["resume"], [...flags, ...resumeWith]]
    : [["run", "--accept-llm-guide=v1", "--cwd", cwd, "--resume-from-run-id"], flags];
}

/** The plan for a resolved request, with no further check. */
export function planOf(resolved: Resolved, request: RunRequest = {}): RunPlan {
  const { cwd, found, script, settings, sourceRun } = resolved;
  const ids = newAttemptIds();
  return {
    ...ids,
    runDirectory: sourceRun ? siblingOf(sourceRun.directory, ids.runId) : newRunDirectory(cwd, ids.runId),
    ...pick(resolved, "cwd", "args", "model", "budget", "options", "declined"),
    ...pick(found, "workflowSource", "builtin"),
    ...pick(script, "source", "dialect"),
    workflowName: script.meta.name,
    workflowSourcePath: found.path,
    tiers: settings.tiers,
    command: request.command,
    resumeFrom: sourceRun?.directory,
    resumeWords: resumeWordsFor(resolved, request),
    rerun: [],
    providers: [],
    notices: [],
  };
}

/** Makes every check that costs nothing, the permission review included. Rejects with a `UserError`. */
export async function planRun(request: RunRequest, planOptions: PlanOptions = {}): Promise<RunPlan> {
  const fault = nestingFault(request.args);
  if (fault) throw invalidInput(`args ${fault}. Flatten it, or pass it as a string.`);
  const resolved = await resolveRequest(request);
  const { script, options } = resolved;
  const { scripts, needs, obstacles, evidence, notices } = await forecast(resolved);
  const unmet = needs.filter(({ status }) => status === "unmet");
  if (evidence?.reason) throw new NothingToReview("workflow_input_invalid", evidence.reason);
  if (obstacles[0]) throw invalidInput(obstacles[0]);
  if (unmet.length) {
    const error = new UnmetNeeds(script.meta.name, unmet, options, !resolved.found.builtin);
    const answer = await planOptions.askToGrant?.(error);
    if (!answer) throw error;
    return planRun({ ...request, ...answer }, { ...planOptions, askToGrant: undefined });
  }
  const command = request.command && /[\\/]/.test(request.command) ? resolve(request.command) : request.command;
  if (command || ((mayStartAgents(script) || script.commands.length) && !planOptions.hasOwnBackend)) findCodex(command);
  const plan = planOf(resolved, { ...request, command });
  const declined = [...plan.declined, ...needs.filter(({ status }) => status === "declined").map(({ need }) => need)];
  const named = needs.flatMap(({ need, status }) => status === "granted" && /^provider:(.*)/.exec(need)?.[1] || []);
  // One that this very launch grants is meant to be used, though the script may choose it only as it runs.
  const isChosenLate = request.agentProviders && script.agentSites.some(({ mayChooseProvider }) => mayChooseProvider);
  const providers = [...new Set([...named, ...isChosenLate ? options.agentProviders : []])];
  for (const reviewed of scripts) await review(reviewed, plan, request.permission !== undefined, planOptions);
  return { ...plan, rerun: [request.rerun ?? []].flat(), notices, declined, providers };
}

/** The ids of an attempt that has yet to begin. */
export function newAttemptIds(): Pick<RunPlan, "runId" | "taskId"> {
  return { runId: `run_${randomUUID()}`, taskId: `task_${randomUUID()}` };
}
