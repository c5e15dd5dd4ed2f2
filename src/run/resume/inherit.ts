// What a new attempt takes from the one before it, and what it decides to run again.
import { basename, join } from "node:path";
import { invalidInput, WorkflowError } from "../../base/errors.ts";
import { writeAtomically } from "../../base/files.ts";
import { canonicalJson, type Json } from "../../base/json.ts";
import { agentsNamed, didYouMean } from "../../base/names.ts";
import { removeAbandoned } from "../../base/temporary.ts";
import { counted, preview } from "../../base/text.ts";
import { capabilitiesOf } from "../../engine/agent/profile.ts";
import { type Lineage, lineageOf } from "../../journal/attempts.ts";
import { isFailure, isWithdrawn, type Runtime } from "../../journal/entries.ts";
import { relocate } from "../../journal/fold.ts";
import { hasGained, hasLost } from "../../journal/needs.ts";
import { readRun } from "../../journal/reader.ts";
import { endStateOf, type RunState, type Step } from "../../journal/state.ts";
import type { NewAttempt } from "../../journal/store.ts";
import { readTranscripts, type TranscriptLine } from "../../journal/transcripts.ts";
import { storedArgs, storedText } from "../../journal/values.ts";
import { recordedValues } from "../../journal/verify.ts";
import type { Grants } from "../../settings/grants.ts";
import { storePlace, worktreeExists } from "../../workspace/worktree/record.ts";
import type { RunPlan } from "../request.ts";
import { formerPlace } from "./source-run.ts";

/** A run, read for its next attempt. */
export interface Inherited extends Pick<NewAttempt, "run" | "start"> {
  lineage: Lineage;
  transcripts: Map<string, TranscriptLine[]>;
}

/** The choices whose change is an edit. */
function editionOf({ scriptHash, runtime }: NewAttempt["start"], args: Json | undefined): string {
  const { model, reasoningEffort, dialect, budget, maxAgents } = runtime;
  return canonicalJson({ scriptHash, args, model, reasoningEffort, dialect, budget, maxAgents });
}

function isWorthRetrying({ ending, kind, isSuperseded }: Step, run: RunState, budget: number | null): boolean {
  if (!ending || !isFailure(ending) || ending.reason === "workflow_agent_skipped" || isSuperseded) return false;
  // Whether it runs again depends on whether the script stops it again.
  if (isWithdrawn(ending)) return false;
  // With nothing left to spend, a new try could only be refused.
  if (kind === "agent" && budget !== null && run.spent >= budget) return false;
  const { end } = run.attempt;
  // A script that returned or threw has had its say on every failure.
  return ending.overBudget ?? (end?.kind === "workflow.run.failed" ? end.byScript : end !== undefined);
}

/** The agents with this id, number or label, or else those of the phase. The last attempt's own come first. */
function stepsToRerun(run: RunState, name: string): Step[] {
  const agents = [...run.steps.values()].filter(({ agent }) => agent);
  const named = [run.attempt.agents.map(({ step }) => step), agents].map((steps) =>
    agentsNamed(name, steps, ({ agent }) => agent!)
  );
  const others = [...run.steps.values()].filter(({ agent, started }) =>
    [agent?.phase, started?.command?.phase, started?.command?.label, started?.question?.label].includes(name)
  );
  const found = [...named, others].find((steps) => steps.length);
  if (found) return found;
  if (name.includes(",")) return name.split(",").flatMap((part) => stepsToRerun(run, part.trim()));
  const hint = didYouMean(name, new Set(agents.flatMap(({ agent }) => [agent!.label, agent!.phase ?? ""])));
  throw invalidInput(
    `--rerun takes an agent's id, number or label, or a phase; the run has no ${JSON.stringify(name)}.${hint}`,
  );
}

/** The agents that had a power which `grants` lack, and those that lacked one which `grants` hold. */
function stepsChangedBy(grants: Grants, last: Runtime, steps: Step[]): { narrowed: Step[]; regranted: Set<Step> } {
  const [narrowed, regranted] = [[] as Step[], new Set<Step>()];
  if (canonicalJson(grants) === canonicalJson(last.grants)) return { narrowed, regranted };
  for (const step of steps.filter(({ kind }) => kind === "agent" || kind === "exec")) {
    const { agent, started, place, ending, lacks = [] } = step;
    const { readOnly, capabilities: before = capabilitiesOf(last.grants) } = agent?.semanticOpts ?? started?.command ??
      {};
    const now = capabilitiesOf(
      grants,
      Boolean(place ?? agent?.semanticOpts.isolation),
      readOnly || agent?.hasReadOnlyType,
    );
    // A command does not say what it lacked.
    const needs = started && ending && ending.exitCode !== 0
      ? ["write", "network", "file"] as const
      : [...lacks.map(({ need }) => need), ...ending?.refusedWrites ? ["write" as const] : []];
    now.webSearch &&= !agent?.isSearchBarred;
    if (hasLost(before, now)) narrowed.push(step);
    else if (needs.some((need) => hasGained(need, before, now))) regranted.add(step);
  }
  return { narrowed, regranted };
}

/** Reads all that the run which `plan` resumes has paid for. `fresh` is the first entry that a new run would have. */
export async function inheritFrom(plan: RunPlan, fresh: NewAttempt["start"]): Promise<Inherited> {
  const directory = plan.resumeFrom!;
  const lineage = lineageOf(directory);
  // The script and the budget were taken from this attempt, and would undo what a newer one changed.
  if (lineage.newest !== directory) {
    throw new WorkflowError("workflow_resume_running", `Another resume of ${basename(directory)} got in first.`);
  }
  const run = readRun(directory);
  const { start: last } = run.attempt;
  const rerun = plan.rerun.flatMap((name) => stepsToRerun(run, name));
  // Damage must be found before anything is spent.
  for (const hash of recordedValues(run)) storedText(run, hash);
  const movedFrom = last.runtime.cwd === plan.cwd ? undefined : formerPlace(last.runtime, plan.cwd);
  if (movedFrom) relocate(run, movedFrom, fresh.runtime.project!);
  for (const attempt of run.directories.slice(0, 2)) removeAbandoned(attempt);
  const worktrees = await import("../worktrees/tidy.ts");
  await worktrees.tidyWorktrees(run, plan.cwd);
  for (const { worktree } of movedFrom ? worktrees.existingWorktrees(run) : []) {
    if (!worktree.store) writeAtomically(join(worktree.path, ".git"), `gitdir: ${worktree.gitDirectory}\n`);
  }

  for (const { worktree } of movedFrom ? [...run.worktrees, ...run.namedWorktrees.values()] : []) storePlace(worktree);

  const steps = [...run.steps.values()];
  const retried = new Set(steps.filter((step) => isWorthRetrying(step, run, plan.budget)));
  const existing = new Set(worktrees.existingWorktrees(run));
  const { narrowed, regranted } = stepsChangedBy(fresh.runtime.grants, last.runtime, steps);
  const unfinished = steps.filter((step) =>
    !step.ending || isWithdrawn(step.ending) || retried.has(step) || regranted.has(step)
  );
  const restarted = new Set([
    ...rerun,
    ...narrowed,
    ...unfinished.filter(({ worktree }) => worktree && !existing.has(worktree)),
    ...[...run.namedWorktrees.values()].flatMap(({ holder, worktree }) =>
      holder && !worktreeExists(worktree) ? holder : []
    ),
  ]);
  const reusable = steps.filter((step) =>
    step.kind === "agent" && step.ending && !isFailure(step.ending) && !restarted.has(step) && !regranted.has(step)
  );
  const resumes = {
    runId: last.runId,
    endState: endStateOf(run.attempt),
    reusableAgentCount: reusable.length,
    isEdit: editionOf(fresh, plan.args) !== editionOf(last, storedArgs(run, last)),
    retried: [...retried].map(({ key }) => key),
    regranted: [...regranted].map(({ key }) => key),
    restarted: [...restarted].map(({ key }) => key),
    answers: plan.answer && [plan.answer],
    movedFrom,
  };
  // What the script has read stays as it was, or its prompts could change.
  const { workspaceFingerprint, agentConcurrency = fresh.runtime.agentConcurrency } = last.runtime;
  const { grants, keyGrants = grants } = last.runtime;
  const hasOtherGrants = canonicalJson(keyGrants) !== canonicalJson(fresh.runtime.grants);
  const runtime = { ...fresh.runtime, workspaceFingerprint, agentConcurrency, ...hasOtherGrants && { keyGrants } };
  const finished = (some: Iterable<Step>): number => [...some].filter(({ ending }) => ending).length;
  const notices = [
    ...fresh.notices,
    ...finished(narrowed)
      ? [`This resume grants less, so ${counted(finished(narrowed), "finished step")} will run again.`]
      : [],
    ...steps.filter(({ started, isUnderWay }) => started?.command && isUnderWay).flatMap((step) => {
      const { text, capabilities: { write, network, hosts } } = step.started!.command!;
      const mayHaveActed = write === "workspace" || network || hosts;
      return mayHaveActed
        ? `The command ${
          JSON.stringify(preview(text))
        } was cut off, and may have had part of its effect. It will run again.`
        : [];
    }),
    ...regranted.size ? [`${counted(regranted.size, "step")} lacked what is now granted, and will run again.`] : [],
  ];
  const [firstRunId, attemptIndex] = [basename(lineage.first), last.attemptIndex + 1];
  const start = { ...fresh, firstRunId, attemptIndex, runtime, resumes, notices };
  const transcripts = readTranscripts(run, unfinished.flatMap(({ transcriptId }) => transcriptId ?? []));
  return { run, lineage, start, transcripts };
}
