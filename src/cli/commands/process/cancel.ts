import { cancelProcessJob } from "../../../jobs/process/cancel.ts";
import type { Input } from "../../command.ts";
import type { CANCEL_FLAGS } from "../../table/process.ts";
import { print, stateLines } from "./print.ts";

/** `process cancel` */
export async function main({ flags, operands: [id] }: Input<typeof CANCEL_FLAGS>): Promise<number> {
  const record = await cancelProcessJob(id!, flags.force);
  const { status } = record.cancellation;
  const note = status === "already_ended" ? ["It had ended already."] : [];
  print(flags, record, ({ job }) => [...stateLines(job), ...note]);
  return status === "cancel_failed" ? 1 : 0;
}
