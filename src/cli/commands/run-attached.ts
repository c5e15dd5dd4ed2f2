import process from "node:process";
import { noteKeeper } from "../../journal/notes.ts";
import type { RunPlan } from "../../run/request.ts";
import { startRun } from "../../run/start.ts";
import { printRecord } from "../output.ts";
import { displayForPeople, printProgress } from "../progress.ts";

const CANCEL_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const EXIT_CANCELLED = 130;

/** Runs a plan in this process: progress on stderr, and then the result or the failure on stdout. */
export async function runAttached(plan: RunPlan): Promise<number> {
  const isPlain = plan.options.progress === "plain";
  const display = isPlain ? await displayForPeople(process.stderr, "Ctrl-C cancels, resumably") : undefined;
  const keepNote = noteKeeper();
  const run = startRun(plan, {
    onEvent(event): void {
      keepNote(event);
      if (display) display.show(event);
      else printProgress(event, "jsonl");
    },
  });
  const listeners = CANCEL_SIGNALS.map((signal) => [signal, (): void => run.cancel(signal)] as const);
  for (const [signal, cancel] of listeners) process.on(signal, cancel);
  const outcome = await run.outcome.finally(() => display?.close());
  for (const [signal, cancel] of listeners) process.off(signal, cancel);

  printRecord(outcome.status === "completed" ? outcome.result : outcome.record);
  if (outcome.status === "completed") return 0;
  return outcome.record.failure.reason === "workflow_aborted" ? EXIT_CANCELLED : 1;
}
