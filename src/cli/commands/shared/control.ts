import { type ControlRecord, type ControlRequest, controlWorkflow } from "../../../jobs/workflow/control.ts";
import { printAs } from "../../output.ts";
import { type JobInput, jobOf } from "./job.ts";

const PHRASES = {
  paused: "is paused: running agents finish, and no more start",
  already_paused: "was paused already",
  unpaused: "goes on",
  not_paused: "was not paused",
};

function controlLines(record: ControlRecord): string[] {
  return [
    `[job] ${record.jobId} ${record.status === "skipped" ? `skipped ${record.agentId}` : PHRASES[record.status]}`,
  ];
}

/** Sends a request to a job's worker and prints its answer. */
export async function control(input: JobInput, request: ControlRequest): Promise<number> {
  printAs(input.flags, await controlWorkflow(await jobOf(input), request), controlLines);
  return 0;
}
