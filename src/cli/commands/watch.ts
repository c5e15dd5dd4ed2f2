import { constants } from "node:os";
import process from "node:process";
import { setImmediate } from "node:timers/promises";
import { PRODUCT } from "../../base/product.ts";
import { STOP_SIGNALS } from "../../jobs/signals.ts";
import { newestLaunchOf } from "../../jobs/workflow/find.ts";
import type { Launch } from "../../jobs/workflow/job.ts";
import { positionOf } from "../../jobs/workflow/position.ts";
import { followEvents, workflowStatus } from "../../jobs/workflow/settle.ts";
import type { LaunchStatus } from "../../jobs/workflow/status.ts";
import type { Input } from "../command.ts";
import { displayForPeople, lineDisplay } from "../display.ts";
import { exitCodeOf } from "../exit-codes.ts";
import { printLines } from "../output.ts";
import type { WATCH_FLAGS } from "../table/jobs.ts";
import { launchOrNewest } from "./job-input.ts";
import { nextStepLines, tagOf } from "./status-lines.ts";

const EVENTS_AT_ONCE = 500;

/** What the run's own events cannot say. */
function partingLines(status: LaunchStatus): string[] {
  const { state, error, resumeCommand, resumedAs } = status;
  const id = status.jobId ?? status.runId;
  const lines = [
    state === "running" && `${id} goes on. To stop it: ${PRODUCT} cancel ${id}`,
    state === "interrupted" && error,
    state === "interrupted" && resumeCommand && `To carry on: ${resumeCommand}`,
    ...resumedAs ? nextStepLines(status) : [],
  ];
  return lines.filter(Boolean).map((line) => `${tagOf(status)} ${line}`);
}

async function watchLaunch(launch: Launch, isPlain: boolean, signal: AbortSignal): Promise<LaunchStatus> {
  const { stdout } = process;
  const display = isPlain
    ? lineDisplay(stdout)
    : await displayForPeople(stdout, "Ctrl-C leaves; the run goes on", () => positionOf(launch).standing);
  let status: LaunchStatus | undefined;
  try {
    let count = 0;
    for await (const { event } of followEvents(launch, 0, signal)) {
      display.show(event);
      // Frames and Ctrl-C must not wait until a long past has been read.
      if (++count % EVENTS_AT_ONCE === 0 && await setImmediate(signal.aborted)) break;
    }
    return status = await workflowStatus(launch);
  } finally {
    display.close(status?.state === "interrupted");
  }
}

/** `watch` */
export async function watchCommand(input: Input<typeof WATCH_FLAGS>): Promise<number> {
  const leaving = new AbortController();
  const leave = (signal: string): void => leaving.abort(128 + constants.signals[signal as NodeJS.Signals]);
  let launch = await launchOrNewest(input);
  for (const signal of STOP_SIGNALS) process.once(signal, () => leave(signal));
  process.stdout.once("error", () => leave("SIGPIPE"));
  for (;; launch = await newestLaunchOf(launch)) {
    const before = await workflowStatus(launch);
    const status = before.resumedAs ? before : await watchLaunch(launch, Boolean(input.flags.plain), leaving.signal);
    printLines(partingLines(status));
    if (leaving.signal.aborted) return leaving.signal.reason;
    if (!status.resumedAs) return exitCodeOf(status, input.flags);
  }
}
