import { inspectionLines } from "../../view/inspection-lines.ts";
import { inspectAgent } from "../../view/stored/inspection.ts";
import type { Input } from "../command.ts";
import { printAs } from "../output.ts";
import type { STORED_RUN_FLAGS } from "../table/shared.ts";
import { accountNamed } from "./shared/stored-run.ts";

/** `inspect` */
export async function main({ flags, operands: [job, agent] }: Input<typeof STORED_RUN_FLAGS>): Promise<number> {
  printAs(flags, inspectAgent(await accountNamed(job!), agent!), inspectionLines);
  return 0;
}
