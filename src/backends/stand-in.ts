import { abortable } from "../base/async.ts";
import type { Json } from "../base/json.ts";
import type { AgentBackend, AgentSpec } from "./backend.ts";

/** Gives an agent's answer: text, or for an agent with a schema, a value. Throw an `AgentError` to fail the agent. */
export type Answerer = (prompt: string, agent: AgentSpec) => Json | Promise<Json>;

/** A backend that answers from a function, for testing scripts without Codex. */
export function standIn(answer: Answerer): AgentBackend {
  return {
    abilities: { schemas: "any", usage: false, continuing: false },
    prepare: ({ model }) => Promise.resolve(model ?? "stand-in"),
    open: (spec, _observer, signal) =>
      Promise.resolve({
        async turn(message: string): Promise<string> {
          const value = await abortable(Promise.resolve(answer(spec.prompt ?? message, spec)), signal);
          if (value === undefined) throw new Error(`The stand-in gave no answer for ${spec.label}.`);
          return typeof value === "string" && spec.schema === undefined ? value : JSON.stringify(value);
        },
        close: () => Promise.resolve(),
      }),
    close: () => Promise.resolve(),
  };
}
