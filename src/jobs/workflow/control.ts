// A command steers a run by putting a request into the job's `control` directory. The worker claims it by renaming
// it, and puts the answer beside it. Unlike a socket, this works on every system and under a path of any length.
import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { changesIn } from "../../base/changes.ts";
import { refuseInSandbox } from "../../base/codex-sandbox.ts";
import { messageOf, UserError } from "../../base/errors.ts";
import { makePrivateDirectory, unlessMissing, writeAtomically } from "../../base/files.ts";
import type { RunHandle, RunOutcome } from "../../run/request.ts";
import { readProgress } from "./checkpoint.ts";
import type { WorkflowJob } from "./job.ts";
import { isOver, readStatus } from "./status.ts";

/** Longer than a script may compute without a break, during which its worker answers nothing. */
const ANSWER_TIMEOUT_MS = 35_000;
const WORKER_CHECK_MS = 100;

/** What a command can ask of a running workflow. `agent` is an id, a number or a label. */
export type ControlRequest = { action: "pause" | "unpause" } | { action: "skip"; agent: string };

/** What the worker did. */
export type ControlEffect =
  | { status: "paused" | "already_paused" | "unpaused" | "not_paused" }
  | { status: "skipped"; agentId: string };

/** What `pause`, `unpause` and `skip` print. */
export type ControlRecord =
  & { kind: "ultracode.workflow.background.control"; version: 1; jobId: string }
  & ControlEffect;

type ControlAnswer = ControlEffect | { status: "refused"; error: string };

function controlDirectory({ directory }: WorkflowJob): string {
  const path = join(directory, "control");
  makePrivateDirectory(path);
  return path;
}

function obey(job: WorkflowJob, run: RunHandle, request: ControlRequest): ControlEffect {
  if (request.action === "skip") return { status: "skipped", agentId: run.skip(request.agent) };
  const wasPaused = readProgress(job.progressPath).paused;
  run[request.action]();
  if (request.action === "pause") return { status: wasPaused ? "already_paused" : "paused" };
  return { status: wasPaused ? "unpaused" : "not_paused" };
}

function answerRequest(job: WorkflowJob, run: RunHandle, stem: string): void {
  renameSync(`${stem}.request`, `${stem}.claimed`);
  let answer: ControlAnswer;
  try {
    answer = obey(job, run, JSON.parse(readFileSync(`${stem}.claimed`, "utf8")));
  } catch (error) {
    answer = { status: "refused", error: messageOf(error) };
  }
  writeAtomically(`${stem}.answer`, JSON.stringify(answer));
}

/** In the worker: answers requests for as long as the run lasts, and resolves with its outcome. */
export async function serveControl(job: WorkflowJob, run: RunHandle): Promise<RunOutcome> {
  const ended = new AbortController();
  run.outcome.then(() => ended.abort());
  const directory = controlDirectory(job);
  for await (const _ of changesIn(directory, { signal: ended.signal })) {
    try {
      for (const name of readdirSync(directory).filter((name) => name.endsWith(".request"))) {
        unlessMissing(() => answerRequest(job, run, join(directory, name.replace(/\.request$/, ""))));
      }
    } catch { /* The command that asked times out and says so. The run must go on. */ }
  }
  return await run.outcome;
}

async function awaitAnswer(job: WorkflowJob, directory: string, stem: string): Promise<ControlAnswer | undefined> {
  for await (const _ of changesIn(directory, { intervalMs: WORKER_CHECK_MS, timeoutMs: ANSWER_TIMEOUT_MS })) {
    const wasOver = isOver(job);
    if (existsSync(`${stem}.answer`)) return JSON.parse(readFileSync(`${stem}.answer`, "utf8"));
    if (wasOver) return undefined;
  }
  const isWithdrawn = unlessMissing(() => (unlinkSync(`${stem}.request`), true));
  const effect = isWithdrawn ? "Nothing was changed" : "See its status for whether it acted";
  throw new UserError(`The worker of ${job.jobId} does not answer. ${effect}; cancel stops it in any case.`);
}

/** Asks a running workflow's worker to act, and gives its answer. */
export async function controlWorkflow(job: WorkflowJob, request: ControlRequest): Promise<ControlRecord> {
  refuseInSandbox("a job cannot be steered");
  const directory = controlDirectory(job);
  const stem = join(directory, randomUUID());
  writeAtomically(`${stem}.request`, JSON.stringify(request));
  const answer = await awaitAnswer(job, directory, stem).finally(() => {
    for (const stage of ["request", "claimed", "answer"]) rmSync(`${stem}.${stage}`, { force: true });
  });
  if (!answer) throw new UserError(`${job.jobId} is not running: its status is ${readStatus(job).status}.`);
  if (answer.status === "refused") throw new UserError(answer.error);
  return { kind: "ultracode.workflow.background.control", version: 1, jobId: job.jobId, ...answer };
}
