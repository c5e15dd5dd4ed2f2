import process from "node:process";
import { onStopSignal } from "../../../jobs/signals.ts";
import { callerOf, ownerOf } from "../../../relay/register.ts";
import type { RunPlan } from "../../../run/request.ts";
import { startRun } from "../../../run/start.ts";
import { displayForPeople, printProgress } from "../../display.ts";
import { printRecord } from "../../output.ts";

const EXIT_CANCELLED = 130;

/** Runs a plan in this process: progress on stderr, and then the result or the failure on stdout. */
export async function runAttached(plan: RunPlan): Promise<number> {
  const isPlain = plan.options.progress === "plain";
  const display = isPlain
    ? await displayForPeople(process.stderr, "Ctrl-C cancels, resumably", () => run.standing())
    : undefined;
  const run: ReturnType<typeof startRun> = startRun(plan, {
    ownsSigint: true,
    origin: { threadId: ownerOf(callerOf(process.env)) ?? undefined },
    onEvent: (event) => display ? display.show(event) : printProgress(event, "jsonl"),
  });
  const stopListening = onStopSignal((signal) => run.cancel(signal));
  const outcome = await run.outcome.finally(() => display?.close());
  stopListening();

  printRecord(outcome.status === "completed" ? outcome.result : outcome.record);
  if (outcome.status === "completed") return 0;
  return outcome.record.failure.reason === "workflow_aborted" ? EXIT_CANCELLED : 1;
}
