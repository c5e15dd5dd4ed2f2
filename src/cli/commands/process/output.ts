import { invalidInput } from "../../../base/errors.ts";
import { STREAMS } from "../../../jobs/process/log-files.ts";
import {
  MAX_READ_BYTES,
  processJobResult,
  type ResultRecord,
  tailProcessJob,
  type TailRecord,
} from "../../../jobs/process/output.ts";
import type { Input } from "../../command.ts";
import type { RESULT_FLAGS, TAIL_FLAGS } from "../../table/process.ts";
import { refuseTogether } from "../launcher.ts";
import { choiceOf, cursorOf, cursorsOf, logLines, print, stateLines } from "./shared.ts";

function tailLines(record: TailRecord): string[] {
  return [...stateLines(record.job), ...STREAMS.flatMap((name) => record[name] ? logLines(name, record[name]) : [])];
}

/** `process tail` */
export async function processTailCommand({ flags, operands }: Input<typeof TAIL_FLAGS>): Promise<number> {
  refuseTogether(flags, "stdout", "stderr", "both");
  refuseTogether(flags, "since-byte", "stdout-since-byte");
  refuseTogether(flags, "since-byte", "stderr-since-byte");
  const only = STREAMS.find((stream) => flags[stream]);
  const cursor = cursorOf("", flags["since-byte"], flags["since-generation"]);
  if (cursor && !only) {
    throw invalidInput("--since-byte needs --stdout or --stderr. With both, each has its own cursor.");
  }
  const cursors = cursorsOf(flags) ?? (only && { [only]: cursor });
  return print(flags, await tailProcessJob(choiceOf(operands), { only, bytes: flags.bytes, cursors }), tailLines);
}

function resultLines(record: ResultRecord, showsCursors: boolean): string[] {
  return [
    ...stateLines(record.job),
    ...record.job.completedAt ? [] : ["  It has not ended, so this is only its output so far."],
    ...STREAMS.flatMap((stream) => logLines(stream, { ...record.cursors[stream], text: record[stream] }, showsCursors)),
  ];
}

/** `process result` */
export async function processResultCommand({ flags, operands }: Input<typeof RESULT_FLAGS>): Promise<number> {
  const cursors = cursorsOf(flags);
  if (flags.full && cursors) throw invalidInput("--full reads from the start, so it takes no cursor.");
  const bytes = flags.bytes ?? (flags.full && MAX_READ_BYTES);
  const record = await processJobResult(choiceOf(operands), { peek: flags.peek, bytes, cursors });
  return print(flags, record, () => resultLines(record, cursors !== undefined));
}
