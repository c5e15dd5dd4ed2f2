import { dirname, resolve } from "node:path";
import process from "node:process";
import { invalidInput, UserError, WorkflowError } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import { PRODUCT } from "../../base/product.ts";
import { shellCommand } from "../../base/text.ts";
import { projectRoot } from "../../git/project.ts";
import { answerIfRunning, noteAnswered } from "../../jobs/workflow/answering.ts";
import { findAttempt, findLaunch, newestLaunchOf, runIdToResume } from "../../jobs/workflow/find.ts";
import { launchWorkflowJob } from "../../jobs/workflow/launch.ts";
import { readStart } from "../../journal/reader.ts";
import { readRelay } from "../../relay/mod.ts";
import { UnmetNeeds } from "../../run/plan/needs.ts";
import { planRun } from "../../run/plan/plan.ts";
import { resolveRequest } from "../../run/plan/resolve.ts";
import type { RunPlan, RunRequest, Selector } from "../../run/request.ts";
import { planAnswer } from "../../run/resume/answer.ts";
import { readSourceRun } from "../../run/resume/source-run.ts";
import { flagFor, grantsOf } from "../../settings/grants.ts";
import { loadSettings } from "../../settings/load.ts";
import { type HostConfig, readConfig } from "../codex-config.ts";
import { directoryWithinRoots, type McpCaller, refuseSubagent } from "./caller.ts";
import { checkCredentials, narrowPowers, refuseProviders, refuseWiderRun } from "./grants.ts";
import { WORKFLOW_TRUST } from "./job-handle.ts";
import { writableSettings } from "./policy.ts";
import { shellVariablesOf } from "./shell-variables.ts";
import { inToolTerms } from "./terms.ts";
import { afterLaunch, bounded } from "./tool.ts";
import type { AnswerInput, WorkflowInput } from "./workflow-tool.ts";

/**
 * The directory of a workflow. Git and Codex run there outside any sandbox, and start the programs that their settings
 * name, so it must be one whose settings the caller cannot write.
 */
function workflowDirectory(caller: McpCaller, asked: string | undefined): string {
  const { policy } = caller;
  if (!policy.readsEverything) {
    throw invalidInput(
      "This conversation's sandbox hides some files, and a workflow's agents could read them. " +
        "The user can run the workflow from a terminal.",
    );
  }
  const cwd = directoryWithinRoots(caller, asked);
  const open = writableSettings(policy, cwd);
  if (!open) return cwd;
  throw invalidInput(
    `A workflow in ${cwd} would obey ${open} outside the sandbox, and this conversation can write there. ` +
      "Run it at the top of the workspace and name the folder in its prompts, or leave the run to the user.",
  );
}

function selectorOf({ name, script, scriptFile }: WorkflowInput, caller: McpCaller): Selector | undefined {
  const given = [{ name }, { script }, { scriptFile: scriptFile && resolve(caller.cwd, scriptFile) }]
    .filter((selector) => Object.values(selector)[0] !== undefined);
  if (given.length > 1) throw invalidInput("Give only one of name, script and scriptFile.");
  return given[0] as Selector | undefined;
}

/** The flag of `run` that selects the same workflow, unless only its file can. */
function selectingWords({ selector, resumeFromRunId }: RunRequest): string[] | undefined {
  if (selector && "name" in selector) return ["--name", selector.name];
  return resumeFromRunId ? ["--resume-from-run-id", resumeFromRunId] : undefined;
}

/** Plans the run. A saved workflow that awaits its review is left to the user, with the command that shows it. */
async function planUnreviewed(request: RunRequest): Promise<RunPlan> {
  try {
    return await planRun(request);
  } catch (error) {
    if (error instanceof UnmetNeeds) {
      refuseProviders(error.grants, (await loadSettings()).run);
      error.message += `\nNothing was started. If the user agrees, call again with ${JSON.stringify(error.grants)}.`;
    }
    if (!(error instanceof WorkflowError) || error.reason !== "workflow_permission_denied") throw error;
    const { options, cwd, found, script } = await resolveRequest(request);
    if (options.permission === "deny") throw new UserError(`The user's settings deny running ${script.meta.name}.`);
    const what = selectingWords(request) ?? [found.path ?? "<the script>"];
    const grants = Object.entries(grantsOf(options)).flatMap(([name, value]) => flagFor(name, value));
    const command = shellCommand([PRODUCT, "run", "--accept-llm-guide=v1", "--cwd", cwd, ...what, ...grants]);
    throw new UserError(
      `${script.meta.name} is, or calls, a saved workflow that the user has not approved, and only they can. ` +
        `Do not run its text another way. They can review and run it once in a terminal, with its --args: ${command}`,
    );
  }
}

async function launch(
  plan: RunPlan,
  config: HostConfig,
  caller: McpCaller,
  { goalMode, noNotify }: WorkflowInput,
): Promise<object> {
  checkCredentials(config, plan.options);
  // A repository that appears above the project later is not one that was checked.
  const env = { ...process.env, GIT_CEILING_DIRECTORIES: dirname(projectRoot(plan.cwd)) };
  const { variables: shell, warning } = await shellVariablesOf(caller) ?? {};
  const record = await launchWorkflowJob(plan, { env, shell, caller: caller.thread, flags: { goalMode, noNotify } });
  const next = afterLaunch(caller, readRelay(dirname(record.metadataPath)));
  return { ...bounded(inToolTerms(record)), ...WORKFLOW_TRUST, grants: grantsOf(plan.options), warning, next };
}

/** Checks, tries or launches a workflow with no more power than its caller has. */
export async function runWorkflow(input: WorkflowInput, caller: McpCaller): Promise<object> {
  const {
    mode = "run",
    goalMode: _goalMode,
    noNotify: _noNotify,
    name: _name,
    script: _script,
    scriptFile: _file,
    ...choices
  } = input;
  if (mode === "run") refuseSubagent(caller);
  const cwd = workflowDirectory(caller, input.cwd);
  const selector = selectorOf(input, caller);
  const command = caller.codex();
  const [config, { run: settings }] = await Promise.all([readConfig(command, cwd), loadSettings()]);

  const resumeFromRunId = input.resumeFromRunId && await runIdToResume(input.resumeFromRunId);
  const asked = { ...choices, resumeFromRunId, agentMcp: choices.agentMcp && [...new Set(choices.agentMcp)].sort() };
  const resumed = resumeFromRunId ? readSourceRun(resumeFromRunId, cwd).runtime.grants : undefined;
  if (resumed && mode === "run") refuseProviders(resumed, settings);
  const { powers, narrowed } = narrowPowers({ asked, settings, resumed }, { policy: caller.policy, config, cwd });
  const request: RunRequest = {
    ...asked,
    defaults: powers,
    cwd,
    selector,
    args: input.args as Json | undefined,
    command,
  };
  const reply = (record: object): object => ({ ...bounded(inToolTerms(record)), narrowed, ...WORKFLOW_TRUST });
  if (mode === "validate") return reply(await (await import("../../run/plan/validate.ts")).validateRun(request));
  if (mode === "dry_run") return reply(await (await import("../../run/dry-run/dry-run.ts")).dryRun(request));

  return { ...await launch(await planUnreviewed(request), config, caller, input), narrowed };
}

/** Gives a run the user's answer, if the run has no more power than its caller. */
export async function answerWorkflow(input: AnswerInput, caller: McpCaller): Promise<object> {
  const { id, question, value } = input;
  refuseSubagent(caller);
  const named = await findLaunch(id);
  const newest = await newestLaunchOf(named);
  // The answer was meant for what that launch asked, and must not land on a question that the user has not seen.
  if (newest !== named && question === undefined) {
    throw invalidInput(`The run has gone on since ${id}. Read its open questions with job_result, and name the one.`);
  }
  const { runId, runtime: { cwd, grants } } = readStart(newest.directory ?? await findAttempt(id));
  const command = caller.codex();
  const [config, { run: settings }] = await Promise.all([
    readConfig(command, workflowDirectory(caller, cwd)),
    loadSettings(),
  ]);
  refuseWiderRun(grants, settings, { policy: caller.policy, config, cwd });
  const given = typeof value === "string" ? { text: value } : { value: value as Json };
  const taken = await answerIfRunning(newest, question, given);
  if (taken) return taken;
  const { plan, questionId } = await planAnswer(runId, question, given, { command });
  const record = await launch(plan, config, caller, input);
  await noteAnswered(newest);
  return { ...record, questionId };
}
