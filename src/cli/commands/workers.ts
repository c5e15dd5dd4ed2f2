// What detached processes run. Each loads only its own code, since a worker keeps what it loads for long.
import type { Flags, Input } from "../command.ts";

/** `workflow-worker` */
export async function workflowWorkerCommand(): Promise<number> {
  await (await import("../../jobs/workflow/supervise.ts")).superviseWorkflow();
  return 0;
}

/** `process-worker` */
export async function processWorkerCommand({ operands: [directory] }: Input<Flags>): Promise<number> {
  await (await import("../../jobs/process/supervise.ts")).superviseProcess(directory!);
  return 0;
}

/** `job-notifier` */
export async function jobNotifierCommand({ operands: [directory] }: Input<Flags>): Promise<number> {
  await (await import("../../relay/mod.ts")).deliver(directory!);
  return 0;
}

/** `worktree-merger` */
export async function worktreeMergerCommand(): Promise<number> {
  await (await import("../../host/mcp/confined-merge.ts")).mergeAsOrdered();
  return 0;
}
