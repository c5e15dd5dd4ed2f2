import { invalidInput } from "../../../base/errors.ts";
import { STREAMS } from "../../../jobs/process/log-files.ts";
import { tailProcessJob, type TailRecord } from "../../../jobs/process/output.ts";
import type { Input } from "../../command.ts";
import type { TAIL_FLAGS } from "../../table/process.ts";
import { refuseTogether } from "../shared/exclusive.ts";
import { choiceOf, cursorOf, cursorsOf } from "./choice.ts";
import { logLines, print, stateLines } from "./print.ts";

function tailLines(record: TailRecord): string[] {
  return [...stateLines(record.job), ...STREAMS.flatMap((name) => record[name] ? logLines(name, record[name]) : [])];
}

/** `process tail` */
export async function main({ flags, operands }: Input<typeof TAIL_FLAGS>): Promise<number> {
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
