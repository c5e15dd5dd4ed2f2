import process from "node:process";
import { eventLogOf } from "../../jobs/workflow/events.ts";
import { followEvents } from "../../jobs/workflow/settle.ts";
import type { ProgressEvent } from "../../view/events.ts";
import { plainLines } from "../../view/plain.ts";
import type { Input } from "../command.ts";
import { wantsPlain } from "../output.ts";
import type { LOGS_FLAGS } from "../table/jobs.ts";
import { launchOrNewest } from "./job-input.ts";

const BATCH_LENGTH = 64 * 1024;

/** Resolves once the reader has taken `text`, so that a slow one costs no memory. False when the reader has left. */
function write(text: string): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));
}

/** `logs` */
export async function logsCommand(input: Input<typeof LOGS_FLAGS>): Promise<number> {
  const { flags } = input;
  const launch = await launchOrNewest(input);
  const isWanted = ({ event }: ProgressEvent): boolean => event === (flags.event ?? event);
  const from = flags.tail ? eventLogOf(launch).offsetOfLast(flags.tail, isWanted) : 0;
  const lines = flags.follow ? followEvents(launch, from) : eventLogOf(launch).read(from);
  let batch = "";
  for await (const { text, event } of lines) {
    if (!isWanted(event)) continue;
    for (const line of wantsPlain(flags) ? plainLines(event) : [text]) batch += `${line}\n`;
    if (!flags.follow && batch.length < BATCH_LENGTH) continue;
    if (!await write(batch)) return 0;
    batch = "";
  }
  await write(batch);
  return 0;
}
