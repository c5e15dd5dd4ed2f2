import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { WaitOptions } from "../../base/changes.ts";
import { invalidInput } from "../../base/errors.ts";
import { unlessMissing } from "../../base/files.ts";
import { PRODUCT } from "../../base/product.ts";
import { unlessDamaged } from "../../base/stored-file.ts";
import { projectRoot } from "../../git/project.ts";
import { attemptNamed, attemptsMatching, everyAttempt, siblingOf } from "../../journal/layout.ts";
import { readStart } from "../../journal/reader.ts";
import { runOfEvents } from "../../journal/version-1/events.ts";
import { type Caller, ownerOf } from "../../relay/mod.ts";
import { loadSettings } from "../../settings/load.ts";
import type { Settings } from "../../settings/types.ts";
import { abbreviates, isOwnedBy, jobNamesIn, onlyMatch } from "../ids.ts";
import {
  backgroundRoot,
  findWorkflowJobAt,
  type Launch,
  launchOfJob,
  readAllJobs,
  readWorkflowJobIn,
  WORKFLOW_JOB_ID,
  type WorkflowJob,
} from "./job.ts";
import { positionOf } from "./position.ts";
import { untilOver, type WaitedStatus, workflowStatus } from "./settle.ts";

/** The jobs that do not say where their run is, and whose events name an attempt that `typed` abbreviates. */
function jobsByEvents(typed: string, settings: Settings): WorkflowJob[] {
  return readAllJobs(settings).jobs.filter(({ metadata: { runDirectory, runId }, progressPath }) =>
    !(runDirectory && existsSync(runDirectory)) &&
    (unlessDamaged(() => runOfEvents(progressPath))?.launch.runIds ?? [runId]).some((id) => abbreviates(typed, id))
  );
}

/** The launch that the attempt in `directory` belongs to. One whose job has been removed reads as attached. */
async function launchOfAttempt(directory: string): Promise<Launch> {
  const settings = await loadSettings();
  const { version, jobId, runId, launchRunId } = readStart(directory);
  const job = version === 1
    ? jobsByEvents(runId, settings)[0]
    : jobId && unlessMissing(() => readWorkflowJobIn(join(backgroundRoot(settings), basename(jobId)), settings));
  return job ? launchOfJob(job) : { directory: siblingOf(directory, launchRunId) };
}

/** The job or the attempt with this id or unique prefix, or the job at this metadata path. */
async function findNamed(typed: string): Promise<WorkflowJob | string> {
  if (/[\\/]|\.json$/.test(typed)) return findWorkflowJobAt(typed);
  const settings = await loadSettings();
  const root = backgroundRoot(settings);
  const isWhole = WORKFLOW_JOB_ID.test(typed) && existsSync(join(root, typed));
  const jobIds = isWhole ? [typed] : jobNamesIn(root).filter((id) => abbreviates(typed, id));
  const attempts = typed.startsWith("job") || !typed.trim() ? [] : attemptsMatching(typed);
  const ids = [...jobIds, ...attempts.map((directory) => basename(directory))];
  const advice = typed.startsWith("job-")
    ? `That is the id of a process job: put the word "process" before the command.`
    : `${PRODUCT} runs --all lists every run, and ${PRODUCT} jobs --all every job.`;
  if (!ids.length) ids.push(...jobsByEvents(typed, settings).map(({ jobId }) => jobId));
  if (!ids.length && /^run_/i.test(typed)) return attemptNamed(typed);
  const id = onlyMatch(typed, ids, advice);
  return attempts[0] ?? readWorkflowJobIn(join(root, id), settings);
}

/** The launch that any id of a run names. */
export async function findLaunch(typed: string): Promise<Launch> {
  const found = await findNamed(typed);
  return typeof found === "string" ? await launchOfAttempt(found) : launchOfJob(found);
}

/** The directory of the attempt with this id, or of a job's newest. */
export async function findAttempt(typed: string): Promise<string> {
  const found = await findNamed(typed);
  if (typeof found === "string") return found;
  const { directory } = positionOf(launchOfJob(found));
  return directory && existsSync(directory)
    ? directory
    : attemptNamed(directory ? basename(directory) : found.metadata.runId);
}

/** An id that the planning of a resume knows, for any id of a run. */
export async function runIdToResume(typed: string): Promise<string> {
  return /^run_/i.test(typed) ? typed : basename(await findAttempt(typed));
}

/** The launch that carries this one's run on by now: itself, unless it has been resumed. */
export async function newestLaunchOf(launch: Launch): Promise<Launch> {
  const { successor } = positionOf(launch);
  return successor ? await launchOfAttempt(successor) : launch;
}

/** Whether a launch belongs to this Codex thread. */
export function isLaunchOf(owner: string | null, { job, directory }: Launch): boolean {
  return job ? isOwnedBy(owner, job.directory) : (readStart(directory).threadId ?? null) === owner;
}

/** The newest launch in the project that holds `directory`. In a Codex thread, only that thread's count. */
export async function newestLaunchIn(directory: string, caller: Caller): Promise<Launch> {
  const [project, owner] = [projectRoot(resolve(directory)), ownerOf(caller)];
  const jobs = readAllJobs(await loadSettings()).jobs.filter(({ metadata }) => metadata.project === project)
    .map((job) => ({ at: Date.parse(job.metadata.launchedAt), launch: launchOfJob(job) }));
  const attached = everyAttempt().flatMap((directory) => {
    const start = unlessDamaged(() => readStart(directory));
    const isFirst = start?.runtime.project === project && !start.jobId && start.launchRunId === start.runId;
    return isFirst ? { at: start.at, launch: { directory } } : [];
  });
  const newest = [...jobs, ...attached].sort((a, b) => b.at - a.at).find(({ launch }) =>
    !owner || isLaunchOf(owner, launch)
  );
  if (newest) return newest.launch;
  throw invalidInput(
    `There is no run${owner ? " of this Codex thread" : ""} in ${project}. ${PRODUCT} runs --all lists every one.`,
  );
}

/** Waits until a run is over, in this launch or in any that carries it on. Gives the launch that it got to. */
export async function waitForRun(
  first: Launch,
  options: WaitOptions,
): Promise<{ launch: Launch; status: WaitedStatus }> {
  const { timeoutMs } = options;
  const deadline = Date.now() + (timeoutMs ?? 0);
  for (let launch = first;; launch = await newestLaunchOf(launch)) {
    await untilOver(launch, { ...options, timeoutMs: timeoutMs && Math.max(1, deadline - Date.now()) });
    const status = await workflowStatus(launch);
    if (status.resumedAs) continue;
    const timedOut = status.state === "running" && { waitTimedOut: true, waitTimeoutMs: timeoutMs } as const;
    return { launch, status: { ...status, ...timedOut } };
  }
}
