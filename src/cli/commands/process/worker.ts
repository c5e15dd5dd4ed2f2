import { superviseProcess } from "../../../jobs/process/supervise.ts";

/** `process-worker` */
export async function main({ operands: [directory] }: { operands: string[] }): Promise<number> {
  await superviseProcess(directory!);
  return 0;
}
