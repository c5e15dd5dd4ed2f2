import { hashJson } from "../../base/hash.ts";
import { preview } from "../../base/text.ts";
import { isFailure } from "../../journal/entries.ts";
import type { HostCall } from "../../script/host.ts";
import type { PendingStep, Settle } from "../lifecycle.ts";
import type { StepCaller } from "./mod.ts";

const LABEL_LENGTH = 80;

/** `ask()`. The results so far are part of its identity, so that an old yes never approves a new plan. */
export function callAsk(
  { kind, question: text, options }: HostCall<"ask">,
  caller: StepCaller,
  settle: Settle,
): PendingStep {
  const [{ questions }, { key, schema, label = key ?? text }] = [caller.context, options];
  const question = { label: preview(label, LABEL_LENGTH), text, key, schema };
  let basis: number | undefined;
  return caller.steps.take(caller.scope, {
    kind,
    key,
    identity: hashJson([kind, text, schema, questions.bases.current]),
    isWork: true,
    started: (callKey) => ({ kind: "workflow.call.started", callKey, stepKind: kind, isWork: true, question }),
    holds: ({ ending }) => isFailure(ending!) || questions.bases.includes(ending!.basis),
    async run(live): Promise<string> {
      if (schema !== undefined) await (await import("../../schema/contract.ts")).compileContract(schema, "any");
      live.signal.throwIfAborted();
      const answer = await questions.answerTo(live);
      basis = answer.basis;
      return JSON.stringify(answer.result);
    },
    ended: ({ step: { key: callKey } }, ending) =>
      isFailure(ending)
        ? { kind: "workflow.call.failed", callKey, ...ending }
        : { kind: "workflow.call.completed", callKey, ...ending, basis },
  }, settle);
}
