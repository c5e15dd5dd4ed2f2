import { runNamed } from "../../jobs/workflow/run-named.ts";
import { verifyRun } from "../../journal/verify.ts";
import type { Input } from "../command.ts";
import { printAs } from "../output.ts";
import type { STORED_RUN_FLAGS } from "../table/shared.ts";

/** `verify`. */
export async function main({ flags, operands: [run] }: Input<typeof STORED_RUN_FLAGS>): Promise<number> {
  const record = verifyRun(await runNamed(run!));
  const { runId, damage, entryCount, valueCount, endState } = record;
  const verdict = damage
    ? `is damaged at journal line ${damage.line}: ${damage.file}: ${damage.problem}`
    : `is intact (${endState}; entries: ${entryCount}, stored values: ${valueCount})`;
  printAs(flags, record, () => [`[verify] ${runId} ${verdict}`]);
  return damage ? 1 : 0;
}
