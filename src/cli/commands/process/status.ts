import { invalidInput } from "../../../base/errors.ts";
import { preview } from "../../../base/text.ts";
import { type Stream, STREAMS } from "../../../jobs/process/log-files.ts";
import type { LogRead } from "../../../jobs/process/log-reader.ts";
import {
  listProcessJobs,
  processJobStatus,
  type StatusRecord,
  type StreamProgress,
} from "../../../jobs/process/status.ts";
import type { Input } from "../../command.ts";
import type { STATUS_FLAGS } from "../../table/process.ts";
import { choiceOf, cursorsOf } from "./choice.ts";
import { headline, outputLines, print, readLines, stateLines } from "./print.ts";

function streamLines(stream: Stream, progress: StreamProgress): string[] {
  if (progress.text !== undefined) return readLines(stream, progress as LogRead);
  const recent = outputLines(progress.recentLines.join("\n")).map((line) => `    ${line}`);
  return [
    `  ${stream}: ${progress.bytes} bytes${recent.length ? ", ending in this untrusted output:" : ""}`,
    ...recent,
  ];
}

function statusLines({ job, progress, timedOut }: StatusRecord): string[] {
  return [
    ...stateLines(job),
    `  command: ${preview(job.command, 500)}`,
    `  directory: ${job.cwd}${job.confined ? " (in the Codex sandbox)" : ""}`,
    `  created: ${job.createdAt}; last activity: ${progress.lastActivityAt}`,
    ...job.ownerThreadId ? [`  notification: ${job.notification?.status}`] : [],
    ...STREAMS.flatMap((stream) => streamLines(stream, progress[stream])),
    ...timedOut ? ["The wait timed out; the job goes on."] : [],
  ];
}

/** `process status` */
export async function main({ flags, operands }: Input<typeof STATUS_FLAGS>): Promise<number> {
  const { name, all, "timeout-ms": timeoutMs, "poll-interval-ms": intervalMs } = flags;
  if (!flags.wait && (timeoutMs ?? intervalMs)) throw invalidInput("--timeout-ms and --poll-interval-ms need --wait.");
  const { id, caller } = choiceOf(operands);
  const cursors = cursorsOf(flags);
  const wait = flags.wait && { timeoutMs, intervalMs };
  if (id !== undefined || name || wait || cursors) {
    return print(
      flags,
      await processJobStatus({ id, name, caller: all ? {} : caller }, { wait, cursors }),
      statusLines,
    );
  }
  return print(
    flags,
    await listProcessJobs(caller, all),
    ({ jobs }) => jobs[0] ? jobs.map(headline) : ["No process jobs."],
  );
}
