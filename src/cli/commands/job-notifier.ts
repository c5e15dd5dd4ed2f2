import { deliver } from "../../relay/mod.ts";

/** `job-notifier` */
export async function main({ operands: [directory] }: { operands: string[] }): Promise<number> {
  await deliver(directory!);
  return 0;
}
