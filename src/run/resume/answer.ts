// Carrying a run on with the answer that it waits for. This is the one resume that keeps the run's grants, so it must
// run just what the user launched.
import process from "node:process";
import { invalidInput } from "../../base/errors.ts";
import { AGENT_VARIABLE } from "../../base/product.ts";
import { listed } from "../../base/text.ts";
import { questionNamed } from "../../engine/questions.ts";
import { isRunning, lineageOf } from "../../journal/attempts.ts";
import { attemptNamed } from "../../journal/layout.ts";
import { Bases, questionOf } from "../../journal/questions.ts";
import { readRun } from "../../journal/reader.ts";
import { endStateOf } from "../../journal/state.ts";
import { checkAnswer, type GivenAnswer } from "../../schema/typed-answer.ts";
import { loadSettings } from "../../settings/load.ts";
import { type PlanOptions, planRun } from "../plan/plan.ts";
import { resolveRequest } from "../plan/resolve.ts";
import type { RunPlan, RunRequest } from "../request.ts";
import { hashParts } from "./parts.ts";
import { earlierChoices } from "./source-run.ts";

/** Refuses a workflow's own agents and commands. Their sandbox hides the run from them too. */
export function refuseAgent(): void {
  if (process.env[AGENT_VARIABLE] === "1") throw invalidInput("A question is for a person; an agent cannot answer it.");
}

/** The plan that carries on a waiting run, and the id of the question that it answers. Nothing is written. */
export async function planAnswer(
  runId: string,
  name: string | undefined,
  given: GivenAnswer,
  { command, ...planOptions }: PlanOptions & Pick<RunRequest, "command"> = {},
): Promise<{ plan: RunPlan; questionId: string }> {
  refuseAgent();
  const directory = lineageOf(attemptNamed(runId)).newest;
  const run = readRun(directory);
  const { start, end } = run.attempt;
  const state = isRunning(directory) ? "running" : endStateOf(run.attempt);
  if (state !== "waiting" || end?.kind !== "workflow.run.failed") {
    const advice = /^(running|completed)$/.test(state) ? "" : ` To carry it on: ${start.resumeCommand}`;
    throw invalidInput(`${start.runId} is ${state}, and waits for no answer.${advice}`);
  }
  const call = questionNamed(run.attempt, name);
  const { questionId, schema } = questionOf(call);
  const result = await checkAnswer(given, schema);

  const isDenied = (await loadSettings()).run.permission === "deny";
  const choices = earlierChoices(start);
  const defaults = {
    ...choices.defaults,
    ...start.runtime.grants,
    permission: isDenied ? "deny" as const : start.options!.permission,
  };
  const request = {
    cwd: start.runtime.cwd,
    resumeFromRunId: start.runId,
    command: command ?? choices.command,
    defaults,
  };
  const { script, options, settings: { tiers }, types, cwd } = await resolveRequest(request);
  const parts = hashParts(run, script, { cwd, options, tiers, ...start }, types);
  const changed = Object.keys({ ...parts, ...end.parts }).filter((part) => parts[part] !== end.parts?.[part]);
  if (changed.length) {
    throw invalidInput(
      `Since the run asked, this has changed: ${listed(changed)}. Nothing was answered. ` +
        `To go on with the change, resume it: ${start.resumeCommand}`,
    );
  }
  const plan = await planRun(request, planOptions);
  const answer = { callKey: call.step.key, result, basis: new Bases(run.attempt).current };
  return { plan: { ...plan, answer }, questionId };
}
