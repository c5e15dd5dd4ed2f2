import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { refuseLaunchInSandbox } from "../../base/codex-sandbox.ts";
import { type FailureReason, WorkflowError } from "../../base/errors.ts";
import { writeAtomically } from "../../base/files.ts";
import { prettyJson } from "../../base/json.ts";
import { shellCommand } from "../../base/text.ts";
import type { Variables } from "../../confinement/variables.ts";
import { projectRoot } from "../../git/project.ts";
import type { RunPlan } from "../../run/request.ts";
import { loadSettings } from "../../settings/load.ts";
import { type Launcher, launchWorkerAndWait } from "../worker.ts";
import { backgroundRoot, type JobMetadata, type LaunchRecord } from "./job.ts";

/** Who starts a workflow. */
export interface WorkflowLaunch extends Launcher {
  /** The variables of the caller's shell, where `env` is not that. Only confined commands get them. */
  shell?: Variables;
}

/** What the launcher sends to a workflow's worker. */
export interface WorkflowOrder {
  plan: RunPlan;
  metadataPath: string;
  shell?: Variables;
}

/** What the worker answers. */
export type WorkflowAnswer =
  | { status: "started"; pid: number; notices: string[] }
  | { status: "failed"; reason: FailureReason; error: string };

/** Runs a plan in a detached worker. Resolves once the run has started, and rejects if it fails before that. */
export async function launchWorkflowJob(
  plan: RunPlan,
  { shell, ...launch }: WorkflowLaunch,
): Promise<LaunchRecord & { notices: string[] }> {
  refuseLaunchInSandbox("workflow_run");
  const settings = await loadSettings();
  const { resultFile, progressFile, metadataFile, pidFile } = settings.background;
  const { runId, workflowName, cwd } = plan;
  const jobId = `job_${randomUUID()}`;
  const directory = join(backgroundRoot(settings), jobId);
  const metadataPath = join(directory, metadataFile);
  const launchRecord = (pid: number): LaunchRecord => ({
    kind: "ultracode.workflow.background",
    version: 1,
    status: "launched",
    jobId,
    runId,
    workflowName,
    pid,
    resultPath: join(directory, resultFile),
    progressPath: join(directory, progressFile),
    metadataPath,
    pidPath: join(directory, pidFile),
  });

  const answer = await launchWorkerAndWait<WorkflowAnswer>({
    command: "workflow-worker",
    job: { codexCommand: plan.command, ...launch, id: jobId, directory, cwd },
    cwd,
    env: launch.env,
    order: { plan, metadataPath, shell } satisfies WorkflowOrder,
    prepare(staging, worker, command): void {
      const metadata: JobMetadata = {
        ...launchRecord(worker.pid),
        launchedAt: new Date().toISOString(),
        cwd,
        project: projectRoot(cwd),
        runDirectory: plan.runDirectory,
        nodePath: command[0]!,
        cliEntryPath: command.at(-3)!,
        commandLineHint: shellCommand(command),
        pidStartedAt: worker.startedAt,
      };
      writeAtomically(join(staging, metadataFile), prettyJson(metadata));
      writeAtomically(join(staging, pidFile), `${worker.pid}\n`);
      writeAtomically(join(staging, progressFile), "");
    },
  });
  if (answer.status === "failed") throw new WorkflowError(answer.reason, answer.error);
  return { ...launchRecord(answer.pid), notices: answer.notices };
}
