import { inspectionLines } from "../../view/inspection-lines.ts";
import { inspectAgent } from "../../view/stored/inspection.ts";
import type { Input } from "../command.ts";
import { printAs } from "../output.ts";
import type { INSPECT_FLAGS } from "../table/views.ts";
import { accountNamed } from "./shared/stored-run.ts";

/** `inspect` */
export async function main({ flags, operands: [job, agent] }: Input<typeof INSPECT_FLAGS>): Promise<number> {
  printAs(flags, inspectAgent(await accountNamed(job!), agent!), inspectionLines);
  return 0;
}
