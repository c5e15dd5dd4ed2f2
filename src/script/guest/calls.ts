import { AGENT_OPTIONS, ASK_OPTIONS, EXEC_OPTIONS } from "../names.ts";
import { ask, errorFor, invalid } from "./bridge.ts";
import { create, isArray, NativeError, NativePromise } from "./intrinsics.ts";
import { checkPrompt, forgetEmptiedJson } from "./mistakes.ts";
import type { Commands, Reply, Request } from "./protocol.ts";
import { watch } from "./rejections.ts";

/** What to do when each call that the host has accepted ends, by its id. */
export const pending: Record<number, (reply: Reply) => void> = create(null);

/** Ends a call. One that is not pending, such as a cleared timer, is ignored. */
export function settle(reply: Commands["settle"]): void {
  const receive = pending[reply.id];
  delete pending[reply.id];
  forgetEmptiedJson();
  receive?.(reply);
}

/** Makes a call that the host answers later. Whatever `readArguments` throws rejects it. Once `signal` aborts, it resolves null. */
function call(request: Request, readArguments: () => [unknown, unknown?], signal?: AbortSignal): Promise<unknown> {
  const origin = new NativeError();
  return watch(
    new NativePromise((resolve, reject) => {
      if (signal !== undefined && !(signal instanceof AbortSignal)) {
        throw invalid(`The signal option of ${request}() must be an AbortSignal, such as controller.signal.`);
      }
      const values = readArguments();
      if (signal?.aborted) return resolve(null);
      const id = values.length === 1 ? ask<number>(request, values[0]) : ask<number>(request, values[0], values[1]);
      const withdraw = signal && ((): void => ask("withdraw", id));
      signal?.addEventListener("abort", withdraw!);
      pending[id] = ({ value, error }) => {
        signal?.removeEventListener("abort", withdraw!);
        if (error && !signal?.aborted) reject(errorFor(error, origin));
        else resolve(signal?.aborted ? null : value);
      };
    }),
  );
}

function signalIn(options: unknown): AbortSignal | undefined {
  return (options as { signal?: AbortSignal } | undefined)?.signal ?? undefined;
}

/** Refuses what JSON would silently drop or empty. */
function data(what: string, value: unknown): unknown {
  if (value instanceof NativePromise) throw invalid(`${what} is a promise. Put await before it.`);
  if (typeof value === "function" || typeof value === "symbol") throw invalid(`${what} cannot be a ${typeof value}.`);
  return value;
}

/** Keeps only the names of unknown options, which may hold anything. */
function knownOptions(global: string, names: readonly string[], options: unknown): unknown {
  if (typeof data(`The second argument of ${global}()`, options) !== "object" || !options || isArray(options)) {
    return options;
  }
  const known = create(null);
  for (let index = 0; index < names.length; index++) {
    const name = names[index]!;
    const value = (options as Record<string, unknown>)[name];
    if (value !== undefined) known[name] = name === "signal" ? null : data(`The ${name} option of ${global}()`, value);
  }
  for (const name in options) {
    if (!(name in known) && (options as Record<string, unknown>)[name] !== undefined) (known.ignored ??= []).push(name);
  }
  return known;
}

/** The globals that wait for the host. */
export const callGlobals = {
  agent: (prompt: unknown, options?: unknown): Promise<unknown> =>
    call(
      "agent",
      () => [checkPrompt(data("The prompt of agent()", prompt)), knownOptions("agent", AGENT_OPTIONS, options)],
      signalIn(options),
    ),
  exec: (command: unknown, options?: unknown): Promise<unknown> =>
    call(
      "exec",
      () => [data("The command of exec()", command), knownOptions("exec", EXEC_OPTIONS, options)],
      signalIn(options),
    ),
  ask: (question: unknown, options?: unknown): Promise<unknown> =>
    call(
      "ask",
      () => [checkPrompt(data("The question of ask()", question)), knownOptions("ask", ASK_OPTIONS, options)],
      signalIn(options),
    ),
  worktree: (name: unknown): Record<string, unknown> => ({
    diff: () => call("worktree", () => [name, ["diff"]]),
    keep: (message?: unknown) => call("worktree", () => [name, ["keep", data("The message of keep()", message)]]),
    discard: () => call("worktree", () => [name, ["discard"]]),
  }),
  workflow: (target: unknown, args?: unknown): Promise<unknown> =>
    call("workflow", () => args === undefined ? [target] : [target, data("The args of workflow()", args)]),
  workspaceContext: (options?: unknown): Promise<unknown> => call("workspaceContext", () => [options]),
  changeEvidence: (options?: unknown): Promise<unknown> => call("changeEvidence", () => [options]),
};
