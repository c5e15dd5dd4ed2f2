import process from "node:process";
import { followLines } from "../../jobs/workflow/follow.ts";
import { offsetOfLast, progressSize, readLines } from "../../jobs/workflow/progress-log.ts";
import type { ProgressEvent } from "../../view/events.ts";
import { plainLines } from "../../view/plain.ts";
import type { Input } from "../command.ts";
import { wantsPlain } from "../output.ts";
import type { LOGS_FLAGS } from "../table/jobs.ts";
import { jobOrNewest } from "./job-input.ts";

const BATCH_LENGTH = 64 * 1024;

/** Resolves once the reader has taken `text`, so that a slow one costs no memory. False when the reader has left. */
function write(text: string): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));
}

/** `logs` */
export async function logsCommand(input: Input<typeof LOGS_FLAGS>): Promise<number> {
  const { flags } = input;
  const job = await jobOrNewest(input);
  const isWanted = ({ event }: ProgressEvent): boolean => event === (flags.event ?? event);
  const from = flags.tail ? offsetOfLast(job.progressPath, flags.tail, isWanted) : 0;
  const lines = flags.follow
    ? followLines(job, { from })
    : readLines(job.progressPath, from, progressSize(job.progressPath));
  let batch = "";
  for await (const { text, event } of lines) {
    if (!event || !isWanted(event)) continue;
    for (const line of wantsPlain(flags) ? plainLines(event) : [text]) batch += `${line}\n`;
    if (!flags.follow && batch.length < BATCH_LENGTH) continue;
    if (!await write(batch)) return 0;
    batch = "";
  }
  await write(batch);
  return 0;
}
