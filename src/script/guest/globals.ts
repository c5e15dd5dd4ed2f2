import type { Budget, ScriptGlobals } from "../globals.ts";
import type { ScriptInput } from "../host.ts";
import { PHASE_TAKES_NO_FUNCTION } from "../names.ts";
import { ask, invalid } from "./bridge.ts";
import { callGlobals } from "./calls.ts";
import { limits, parallel, pipeline } from "./combinators.ts";
import { format } from "./format.ts";
import { freeze, keys } from "./intrinsics.ts";
import { forgetEmptiedJson } from "./mistakes.ts";
import { timerGlobals } from "./timers.ts";

function deepFreeze(root: unknown): unknown {
  const queue = [root];
  while (queue.length > 0) {
    const value = queue.pop() as Record<string, unknown>;
    if (typeof value === "object" && value !== null) { for (const key of keys(freeze(value))) queue.push(value[key]); }
  }
  return root;
}

function log(...values: unknown[]): void {
  let message = "";
  for (let index = 0; index < values.length; index++) message += (index ? " " : "") + format(values[index]);
  forgetEmptiedJson();
  ask("log", message);
}

function phase(title: unknown, body?: unknown): void {
  if (typeof title === "function" || typeof body === "function") throw invalid(PHASE_TAKES_NO_FUNCTION);
  ask("phase", title);
}

function budgetOf({ budgetTotal: total, agentConcurrency, maxAgents, providers }: ScriptInput): Budget {
  const { max } = Math;
  const spent = (): number => ask("spent");
  return freeze({
    total,
    spent,
    remaining: () => total === null ? Infinity : max(0, total - spent()),
    maxAgentCalls: maxAgents,
    maxParallelism: agentConcurrency ?? limits.items,
    agentConcurrency,
    providers: freeze(providers),
  });
}

/** The values of `ScriptGlobals`. The host checks the arguments that they send it. */
export function workflowGlobals(input: ScriptInput & { freezesArgs: boolean }): Record<keyof ScriptGlobals, unknown> {
  limits.items = Math.max(limits.items, input.maxAgents);
  return {
    ...callGlobals,
    ...timerGlobals,
    parallel,
    pipeline,
    log,
    console: { log, info: log, warn: log, error: log, debug: log },
    phase,
    announcePlan: (plan: unknown) => ask("announcePlan", plan),
    announcePhasePlan: (plan: unknown) => ask("announcePhasePlan", plan),
    hash: (value: unknown) => ask("hash", value),
    args: input.freezesArgs ? deepFreeze(input.args) : input.args,
    budget: budgetOf(input),
  };
}
