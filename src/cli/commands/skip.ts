import { invalidInput } from "../../base/errors.ts";
import { control } from "./shared/control.ts";
import { type JobInput, namesJob } from "./shared/job.ts";

/** `skip` */
export function main({ flags, operands }: JobInput): Promise<number> {
  const agent = operands.at(-1);
  const job = { flags, operands: operands.slice(0, -1) };
  if (agent === undefined || !namesJob(job)) {
    throw invalidInput("skip needs a job and an agent's id, number or label, as in: skip job_1f2e agent_3");
  }
  return control(job, { action: "skip", agent });
}
