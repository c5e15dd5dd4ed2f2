import { control } from "./shared/control.ts";
import type { JobInput } from "./shared/job.ts";

/** `pause` */
export function main(input: JobInput): Promise<number> {
  return control(input, { action: "pause" });
}
