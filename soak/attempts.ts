import { readFileSync } from "node:fs";
import type { Question } from "../src/journal/terms.ts";
import type { ProgressEvent } from "../src/view/events.ts";
import { ACCEPT, jsonLines } from "../tests/support/world.ts";
import { signal } from "./processes.ts";
import type { Scene } from "./scene.ts";

/** How one attempt at a workflow ended. */
export interface AttemptEnd {
  events: ProgressEvent[];
  /** What the user was given as its result, if it completed. */
  answers?: Record<string, string>;
  /** What it stopped to wait for. */
  questions?: Question[];
  /** What it said for itself otherwise. */
  output: string;
}

/** An attempt that is under way. */
export interface Attempt {
  name: "run" | "worker";
  pid: number;
  /** Says whether there was still something to cancel. */
  cancel(): Promise<boolean>;
  end: Promise<AttemptEnd>;
}

/** Runs in the foreground. */
export function startAttached({ world, env }: Scene, flags: string[]): Promise<Attempt> {
  const { pid, done } = world.start(["run", ACCEPT, "--execution", "attached", ...flags], { env });
  return Promise.resolve({
    name: "run",
    pid,
    cancel: () => Promise.resolve(signal(world, pid, "SIGINT")),
    end: done.then(({ code, events, stdout, stderr }) => ({
      events,
      answers: code === 0 ? JSON.parse(stdout) : undefined,
      questions: code === 2 ? JSON.parse(stdout).questions : undefined,
      output: stdout || stderr,
    })),
  });
}

/** Runs as a job of the owner thread. */
export function startInBackground(scene: Scene, flags: string[]): Promise<Attempt> {
  return startJob(scene, ["run", ACCEPT, "--execution", "background", ...flags]);
}

/** The same, for a run that waits. */
export function startByAnswer(scene: Scene, words: string[]): Promise<Attempt> {
  return startJob(scene, ["answer", ...words]);
}

async function startJob({ world, env, jobs }: Scene, command: string[]): Promise<Attempt> {
  const launch = await world.start(command, { env }).done;
  const { jobId, pid, progressPath, resultPath } = launch.json;
  const job = { id: jobId, needsNotice: true };
  jobs.push(job);
  return {
    name: "worker",
    pid,
    async cancel(): Promise<boolean> {
      await world.cli("cancel", jobId);
      const isCancelled = (await world.cli("status", jobId)).json.reason === "workflow_aborted";
      job.needsNotice &&= !isCancelled;
      return isCancelled;
    },
    // Not `--result`: a job whose result has been read is not announced.
    end: world.cli("wait", jobId, "--interval-ms", "100").then(({ json: { status, questions }, stdout }) => {
      job.needsNotice &&= status !== "waiting";
      return {
        questions,
        events: jsonLines(readFileSync(progressPath, "utf8")),
        answers: status === "completed" ? JSON.parse(readFileSync(resultPath, "utf8")) : undefined,
        output: stdout,
      };
    }),
  };
}
