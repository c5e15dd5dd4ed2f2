import { abortable } from "../base/async.ts";
import type { Json } from "../base/json.ts";
import type { ExecResult } from "../script/globals.ts";
import type { AgentBackend, AgentSpec, CommandSpec } from "./backend.ts";

/** Gives an agent's answer: text, or for an agent with a schema, a value. Throw an `AgentError` to fail the agent. */
export type Answerer = (prompt: string, agent: AgentSpec) => Json | Promise<Json>;

/** Says how a command ended. What it leaves out is as for one that succeeded in silence. */
export type CommandAnswerer = (
  command: string | string[],
  spec: CommandSpec,
) => Partial<ExecResult> | Promise<Partial<ExecResult>>;

/** A whole result from a part of one. */
export function execResult({ ok = true, timedOut = false, ...given }: Partial<ExecResult> = {}): ExecResult {
  const exitCode = given.exitCode ?? (timedOut ? null : Number(!ok));
  return { stdout: "", stderr: "", truncated: false, ...given, ok: exitCode === 0, exitCode, timedOut };
}

/** A backend that answers from a function, for testing scripts. Without `exec`, commands really run, in Codex's sandbox. */
export function standIn(answer: Answerer, { exec }: { exec?: CommandAnswerer } = {}): AgentBackend {
  return {
    exec: exec &&
      (async (spec, signal) => execResult(await abortable(Promise.resolve(exec(spec.command, spec)), signal))),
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
