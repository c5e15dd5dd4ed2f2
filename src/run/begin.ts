import { PRODUCT } from "../base/product.ts";
import { shellCommand } from "../base/text.ts";
import type { AttemptSetup, Services } from "../engine/context.ts";
import { runDirectory } from "../journal/locate.ts";
import { createStore } from "../journal/store.ts";
import type { Script } from "../script/script.ts";
import { grantsOf } from "../settings/grants.ts";
import type { Emit, EventFields } from "../view/events.ts";
import { describeDrift, workspaceFingerprint } from "../workspace/fingerprint.ts";
import { inheritFrom, NO_INHERITANCE } from "./inheritance.ts";
import { runModel } from "./models.ts";
import { agentTypesFor } from "./plan/obstacles.ts";
import { mayStartAgents } from "./plan/resolve.ts";
import type { RunPlan } from "./request.ts";
import { projectServices } from "./services.ts";

/** An attempt that has a journal and has yet to run. */
export interface Beginning {
  setup: AttemptSetup;
  services: Omit<Services, "backend" | "ready">;
  started: EventFields["workflow.started"];
}

function resumeCommand({ cwd, runId, resumeFlags }: RunPlan): string {
  const required = ["--accept-llm-guide=v1", "--cwd", cwd, "--resume-from-run-id", runId];
  return shellCommand([PRODUCT, "run", ...required, ...resumeFlags]);
}

/** A resume that knows its model leaves the backend alone until an agent must really run. */
async function modelFor(plan: RunPlan, script: Script, prepare: () => Promise<string>): Promise<string | null> {
  const chosen = runModel(plan);
  return mayStartAgents(script) && !(plan.resumeFrom && chosen) ? await prepare() : chosen ?? null;
}

/** Gathers what an attempt needs, and creates its journal. Until that last step, a failure leaves nothing behind. */
export async function beginAttempt(
  plan: RunPlan,
  script: Script,
  { prepare, notify, signal }: { prepare: () => Promise<string>; notify: Emit; signal: AbortSignal },
): Promise<Beginning> {
  const { cwd, args, budget, options, tiers, dialect, builtin, workflowName, workflowSource, workflowSourcePath } =
    plan;
  const [model, fingerprint, { types: agentTypes, warnings }, services] = await Promise.all([
    modelFor(plan, script, prepare),
    workspaceFingerprint(cwd),
    agentTypesFor(cwd, options),
    projectServices(plan),
  ]);
  for (const message of warnings) notify("workflow.notice", { message });

  const { reasoningEffort, refPolicy, evidenceScope } = options;
  const choices = { model, reasoningEffort, dialect, budget };
  const inheritance = plan.resumeFrom
    ? await inheritFrom(plan.resumeFrom, { ...choices, scriptHash: script.hash, args })
    : NO_INHERITANCE;
  const { history, transcripts, attemptIndex, resumes, resumedFrom, fingerprint: original = fingerprint } = inheritance;
  const grants = grantsOf(options);
  const origin = { workflowName, workflowSource, workflowSourcePath, scriptHash: script.hash };
  const runtime = { cwd, ...choices, grants, refPolicy, evidenceScope, builtin, workspaceFingerprint: original };
  const directory = runDirectory(cwd, plan.runId);
  signal.throwIfAborted();
  const start = { ...origin, runtime, attemptIndex, resumedFromRunId: resumedFrom?.runId };
  const store = await createStore(directory, { taskId: plan.taskId, source: script.source, args, start, resumes });
  return {
    setup: { script, args, cwd, attemptIndex, model, budget, grants, options, tiers, agentTypes, history, transcripts },
    services: { ...services, store },
    started: {
      ...origin,
      scriptPath: store.files.script,
      runDirectory: directory,
      cwd,
      ...choices,
      phases: script.meta.phases,
      grants,
      resumeCommand: resumeCommand(plan),
      resumedFrom,
      drift: describeDrift(original, fingerprint) ?? null,
    },
  };
}
