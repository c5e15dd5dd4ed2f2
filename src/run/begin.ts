import { grouped } from "../base/async.ts";
import { pick } from "../base/collections.ts";
import { PRODUCT } from "../base/product.ts";
import { shellCommand } from "../base/text.ts";
import type { AttemptSetup, Services } from "../engine/context.ts";
import { slotsFor } from "../engine/lane.ts";
import { projectRoot } from "../git/project.ts";
import type { Fact } from "../journal/entries.ts";
import { RunState } from "../journal/state.ts";
import { DiskStore, type NewAttempt } from "../journal/store.ts";
import { loadSandboxes } from "../script/sandbox.ts";
import type { Interruptions } from "../script/sandbox/machine.ts";
import type { Script } from "../script/script.ts";
import { grantsOf } from "../settings/grants.ts";
import { typeFinder } from "../workflows/agent-types.ts";
import { BUILTINS } from "../workflows/builtins.ts";
import { describeDrift, workspaceFingerprint } from "../workspace/fingerprint.ts";
import { projectStamp } from "../workspace/stamp.ts";
import { loadChild } from "./plan/children.ts";
import { mayStartAgents } from "./plan/resolve.ts";
import { type Providers, runModel } from "./providers.ts";
import type { RunPlan } from "./request.ts";
import { inheritFrom } from "./resume/inherit.ts";
import { hashParts } from "./resume/parts.ts";

/** What an attempt gets from the project. */
export type ProjectServices = Omit<Services, "backendFor" | "exec" | "store">;

/** What an attempt gets from its launch. */
export interface Circumstances extends Pick<NewAttempt, "onFact">, Pick<AttemptSetup, "notices"> {
  providers: Providers;
  signal: AbortSignal;
  interruptions: Interruptions;
  launch: Pick<Fact<"workflow.run.started">, "launchRunId" | "jobId" | "threadId">;
}

/** The real sandbox, workspace, saved workflows and clock, for the project of a plan. */
export async function projectServices(
  plan: RunPlan,
  script: Script,
  interruptions?: Interruptions,
): Promise<ProjectServices> {
  const { cwd } = plan;
  const types = typeFinder(cwd);
  return {
    createSandbox: await loadSandboxes({ interruptions }, plan.options.maxAgents),
    loadChild: (target, args) => loadChild(target, args, { ...plan, types }),
    agentTypes: types,
    hashParts: (run) => hashParts(run, script, plan, types),
    unfinishedIn: BUILTINS.get(plan.builtin ?? "")?.unfinishedIn,
    stampProject: grouped(() => projectStamp(cwd)),
    setTimer(fire: () => void, delayMs: number): () => void {
      const timer = setTimeout(fire, delayMs);
      return () => clearTimeout(timer);
    },
  };
}

/** The first entry of a new run with this plan. */
export function firstStart(plan: RunPlan, script: Script, model: string | null): NewAttempt["start"] {
  const { runId, options, command, resumeWords: [before, after] } = plan;
  const slots = slotsFor(options);
  return {
    firstRunId: runId,
    launchRunId: runId,
    attemptIndex: 0,
    ...pick(plan, "workflowName", "workflowSource", "workflowSourcePath"),
    scriptHash: script.hash,
    phases: script.meta.phases,
    runtime: {
      model,
      ...pick(plan, "cwd", "dialect", "budget", "builtin"),
      ...pick(options, "reasoningEffort", "refPolicy", "evidenceScope", "maxAgents"),
      ...options.maxTokens !== "none" && { maxTokens: options.maxTokens },
      ...options.maxQuota !== "none" && { maxQuota: options.maxQuota },
      agentConcurrency: Number.isFinite(slots) ? slots : null,
      grants: grantsOf(options),
      workspaceFingerprint: null,
    },
    resumeCommand: shellCommand([PRODUCT, ...before, runId, ...after]),
    options: { ...options, command },
    drift: null,
    notices: [],
  };
}

/** Gathers what an attempt needs, and creates its journal. Until that last step, a failure leaves nothing behind. */
export async function beginAttempt(
  plan: RunPlan,
  script: Script,
  { providers, signal, launch, onFact, notices, interruptions }: Circumstances,
): Promise<{ setup: AttemptSetup; services: ProjectServices; store: DiskStore }> {
  const { cwd, args, options, tiers, resumeFrom } = plan;
  const chosen = runModel(plan);
  const [model, fingerprint, services] = await Promise.all([
    // A resume that knows its model leaves the backend alone until an agent must really run.
    mayStartAgents(script) && !(resumeFrom && chosen) ? providers.prepare() : chosen ?? null,
    workspaceFingerprint(cwd),
    projectServices(plan, script, interruptions),
    ...resumeFrom ? [] : plan.providers.map((provider) => providers.prepare(provider)),
  ]);
  const fresh = { ...firstStart(plan, script, model), ...launch };
  fresh.notices = plan.notices.filter((notice) => notices.size < notices.add(notice).size);
  Object.assign(fresh.runtime, { workspaceFingerprint: fingerprint, project: fingerprint ? projectRoot(cwd) : cwd });
  const { run, lineage, start, transcripts } = resumeFrom
    ? await inheritFrom(plan, fresh)
    : { run: new RunState(), lineage: undefined, start: fresh, transcripts: new Map() };
  start.drift = describeDrift(start.runtime.workspaceFingerprint, fingerprint) ?? null;
  signal.throwIfAborted();
  const attempt = { run, lineage, taskId: plan.taskId, source: script.source, args, start, onFact };
  const store = await DiskStore.create(plan.runDirectory, attempt);
  return { setup: { script, args, options, tiers, transcripts, notices }, services, store };
}
