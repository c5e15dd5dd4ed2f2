// Nearly all that a replay does has been journaled before. Such a fact is stored as a letter and a number:
//   c  the script calls step n as it did before     q  the same, for an agent that has to queue
//   d  it gets the recorded ending of step n        n  it says note n again
import { isDeepStrictEqual } from "node:util";
import type { Fact, Note } from "./entries.ts";
import { OutOfOrder } from "./fold.ts";
import type { RunState, Step } from "./state.ts";

function callAgain({ attempt: { agents } }: RunState, step: Step, isQueued: true | undefined): Fact {
  const { agent, key: callKey, kind: stepKind, isWork } = step;
  if (!agent) return step.started ?? { kind: "workflow.call.started", callKey, stepKind, isWork };
  const [agentIndex, previousAgentCallKey] = [agents.length, agents.at(-1)?.step.key ?? null];
  return Object.assign({}, agent, { agentIndex, agentId: `agent_${agentIndex + 1}`, previousAgentCallKey, isQueued });
}

/** The fact that a repeat stands for, in the state that comes just before it. */
export function factRepeatedBy(run: RunState, repeat: string): Fact {
  const [letter, number] = [repeat[0], Number(repeat.slice(1))];
  const [step, note] = [run.everyStep[number], run.everyNote[number]];
  if (letter === "n" && note) return { kind: "workflow.note", note };
  if (letter === "d" && step) return { kind: "workflow.call.delivered", callKey: step.key, spent: step.spent! };
  if ((letter === "c" || letter === "q") && step) return callAgain(run, step, letter === "q" || undefined);
  throw new OutOfOrder(`it repeats ${repeat}, which no earlier entry holds`);
}

/** Returns what gives the repeat for a fact, if there is one. It takes each fact just before the fold does. */
export function repeatFinder(run: RunState): (fact: Fact) => string | undefined {
  const noteNumbers = new Map([...new Map<Note, number>(run.everyNote.map((note, number) => [note, number]))]
    .map(([note, number]) => [JSON.stringify(note), number]));
  return (fact) => {
    if (fact.kind === "workflow.agent.started") {
      // The key covers the prompt and the options, apart from the capabilities.
      const step = run.unclaimed.get(fact.agentCallKey);
      const isSame = (["label", "phase", "transcriptId", "hasReadOnlyType", "isSearchBarred"] as const)
        .every((name) => step?.agent?.[name] === fact[name]);
      return isSame && isDeepStrictEqual(step!.agent!.semanticOpts.capabilities, fact.semanticOpts.capabilities)
        ? `${fact.isQueued ? "q" : "c"}${step!.number}`
        : undefined;
    }
    if (fact.kind === "workflow.call.started") {
      const step = run.unclaimed.get(fact.callKey);
      const isSame = step?.kind === fact.stepKind && step.isWork === fact.isWork &&
        JSON.stringify([step.started?.command, step.started?.question, step.place]) ===
          JSON.stringify([fact.command, fact.question, fact.place]);
      return isSame ? `c${step.number}` : undefined;
    }
    if (fact.kind === "workflow.call.delivered") {
      const { step, stage } = run.attempt.calls.get(fact.callKey)!;
      return stage === "open" && step.spent === fact.spent && !fact.invalidates ? `d${step.number}` : undefined;
    }
    const number = fact.kind === "workflow.note" && noteNumbers.size
      ? noteNumbers.get(JSON.stringify(fact.note))
      : undefined;
    return number === undefined ? undefined : `n${number}`;
  };
}
