import { invalidInput } from "../../../base/errors.ts";
import { STREAMS } from "../../../jobs/process/log-files.ts";
import { MAX_READ_BYTES, processJobResult, type ResultRecord } from "../../../jobs/process/output.ts";
import type { Input } from "../../command.ts";
import type { RESULT_FLAGS } from "../../table/process.ts";
import { choiceOf, cursorsOf } from "./choice.ts";
import { logLines, print, stateLines } from "./print.ts";

function resultLines(record: ResultRecord, showsCursors: boolean): string[] {
  return [
    ...stateLines(record.job),
    ...record.job.completedAt ? [] : ["  It has not ended, so this is only its output so far."],
    ...STREAMS.flatMap((stream) => logLines(stream, { ...record.cursors[stream], text: record[stream] }, showsCursors)),
  ];
}

/** `process result` */
export async function main({ flags, operands }: Input<typeof RESULT_FLAGS>): Promise<number> {
  const cursors = cursorsOf(flags);
  if (flags.full && cursors) throw invalidInput("--full reads from the start, so it takes no cursor.");
  const bytes = flags.bytes ?? (flags.full && MAX_READ_BYTES);
  const record = await processJobResult(choiceOf(operands), { peek: flags.peek, bytes, cursors });
  return print(flags, record, () => resultLines(record, cursors !== undefined));
}
