import { invalidInput } from "../../base/errors.ts";
import { control } from "./shared/control.ts";
import type { JobInput } from "./shared/job.ts";

/** `skip` */
export function main({ flags, operands }: JobInput): Promise<number> {
  const isNamedByFlag = flags["job-id"] !== undefined || flags["metadata-path"] !== undefined;
  if (operands.length < (isNamedByFlag ? 1 : 2)) {
    throw invalidInput("skip needs a job and an agent's id, number or label, as in: skip job_1f2e agent_3");
  }
  return control({ flags, operands: operands.slice(0, -1) }, { action: "skip", agent: operands.at(-1)! });
}
