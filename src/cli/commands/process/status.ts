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
import { choiceOf, cursorsOf, headline, logLines, outputLines, print, stateLines } from "./shared.ts";

function streamLines(stream: Stream, progress: StreamProgress): string[] {
  if (progress.text !== undefined) return logLines(stream, progress as LogRead);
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
export async function processStatusCommand({ flags, operands }: Input<typeof STATUS_FLAGS>): Promise<number> {
  const { name, all, "timeout-ms": timeoutMs, "poll-interval-ms": intervalMs } = flags;
  if (!flags.wait && (timeoutMs ?? intervalMs)) throw invalidInput("--timeout-ms and --poll-interval-ms need --wait.");
  const { id, caller } = choiceOf(operands);
  const cursors = cursorsOf(flags);
  const wait = flags.wait && { timeoutMs, intervalMs };
  if (id !== undefined || name || wait || cursors) {
    const record = await processJobStatus({ id, name, caller: all ? {} : caller }, { wait, cursors });
    return print(flags, record, statusLines);
  }
  const list = await listProcessJobs(caller, all);
  return print(flags, list, ({ jobs }) => jobs.length ? jobs.map(headline) : ["No process jobs."]);
}
