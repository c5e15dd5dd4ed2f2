import assert from "node:assert/strict";
import { WorkflowError } from "../../src/base/errors.ts";
import type { Json } from "../../src/base/json.ts";
import type { CallError, CallOutcome, HostCall, ScriptNote } from "../../src/script/host.ts";
import { loadScript } from "../../src/script/load.ts";
import { type CreateSandbox, loadSandboxes } from "../../src/script/sandbox.ts";

/** One line, so that a body's first line is line 2. */
export const META = 'export const meta = { name: "t", description: "d" };\n';

export const load = (body: string, meta = META) => loadScript(meta + body, { file: "t.js" });

export function refusal(source: string) {
  try {
    loadScript(source, { file: "t.js" });
  } catch (error) {
    assert(error instanceof WorkflowError, String(error));
    return error;
  }
  assert.fail(`It loaded: ${source}`);
}

export const ok = (value: Json): CallOutcome => ({ json: JSON.stringify(value) });

export interface RunOptions {
  meta?: string;
  args?: Json;
  budgetTotal?: number;
  limits?: Parameters<typeof loadSandboxes>[0];
  create?: CreateSandbox;
  /** Default: an agent echoes its prompt, and anything else gives null. */
  answer?: (call: HostCall) => CallOutcome;
  refuse?: (call: HostCall) => CallError | undefined;
  /** Settle the newest call first. */
  reversed?: boolean;
}

/** Runs a script to its end, settling its calls one at a time. */
export async function run(body: string, options: RunOptions = {}) {
  const { answer = (call) => ok(call.kind === "agent" ? call.prompt : null) } = options;
  const [calls, notes, pending] = [[] as HostCall[], [] as ScriptNote[], new Map<number, HostCall>()];
  let settled = 0;
  const sandbox = (options.create ?? await loadSandboxes(options.limits))(
    load(body, options.meta),
    { args: options.args, budgetTotal: options.budgetTotal ?? null, agentConcurrency: 16, maxAgents: 1000 },
    {
      call(id, call) {
        const error = options.refuse?.(call);
        if (error) return error;
        calls.push(call);
        pending.set(id, call);
      },
      clearTimer: (id) => assert(pending.delete(id)),
      note: (note) => void notes.push(note),
      spent: () => settled * 100,
    },
  );
  let state = sandbox.start();
  const startedAtOnce = calls.length;
  while (state.status !== "failed" && pending.size > 0) {
    const [id, call] = options.reversed ? [...pending].at(-1)! : pending.entries().next().value!;
    pending.delete(id);
    settled++;
    state = sandbox.settle(id, answer(call));
  }
  const end = sandbox.finish();
  sandbox.dispose();
  return { end, calls, notes, startedAtOnce };
}

export function valueOf({ end }: Awaited<ReturnType<typeof run>>) {
  if (end.status === "failed") throw end.error;
  return JSON.parse(end.json);
}

export const result = async (body: string, options?: RunOptions) => valueOf(await run(body, options));

export async function failure(body: string, options?: RunOptions) {
  const { end } = await run(body, options);
  assert(end.status === "failed", `It returned: ${body}`);
  return { reason: end.error.reason, message: end.error.message, errorName: end.errorName, overLimit: end.overLimit };
}
