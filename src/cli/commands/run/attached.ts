import process from "node:process";
import { Slots } from "../../../base/async.ts";
import { onStopSignal } from "../../../jobs/signals.ts";
import { callerOf, ownerOf } from "../../../relay/register.ts";
import type { RunOutcome, RunPlan } from "../../../run/request.ts";
import { type StartOptions, startRun } from "../../../run/start.ts";
import { displayForPeople, printProgress } from "../../display.ts";
import { answerInPlace, isAtTerminal } from "./terminal.ts";

/** Runs a plan in this process, with its progress on stderr. */
export async function runAttached(plan: RunPlan): Promise<RunOutcome> {
  const isPlain = plan.options.progress === "plain";
  const display = isPlain
    ? await displayForPeople(process.stderr, "Ctrl-C cancels, resumably", () => run.standing())
    : undefined;
  const keyboard = new Slots(1);
  const askPerson: StartOptions["askPerson"] = (question, signal) =>
    keyboard.run(() => {
      const giveBack = display?.suspend?.();
      return answerInPlace(question, signal).finally(giveBack);
    });
  const run: ReturnType<typeof startRun> = startRun(plan, {
    ownsSigint: true,
    origin: { threadId: ownerOf(callerOf(process.env)) ?? undefined },
    askPerson: isAtTerminal() ? askPerson : undefined,
    onEvent: (event) => display ? display.show(event) : printProgress(event, "jsonl"),
  });
  const stopListening = onStopSignal((signal) => run.cancel(signal));
  return await run.outcome.finally(() => (display?.close(), stopListening()));
}
