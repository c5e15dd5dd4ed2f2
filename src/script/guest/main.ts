// The entry of the code that runs inside the sandbox, before and around a script.
import { loadBody } from "./bridge.ts";
import { settle } from "./calls.ts";
import { fail, lastOffset, reached, thrown } from "./failure.ts";
import { workflowGlobals } from "./globals.ts";
import { harden, remove } from "./harden.ts";
import { define, global, NativeError, parse, stringify } from "./intrinsics.ts";
import { installExtras } from "./lazy.ts";
import { argsField, builtText, sendResult, trackConversions } from "./mistakes.ts";
import type { Commands } from "./protocol.ts";
import { firstUnhandled, trackRejections, watch, watchCalls } from "./rejections.ts";

/** What the loader's insertions into a script call. */
const probes = { reached, thrown, watch, watchCalls, argsField, builtText };

async function run(): Promise<void> {
  let result: unknown;
  try {
    result = await loadBody(probes)();
  } catch (error) {
    return fail(error);
  }
  try {
    sendResult(result, lastOffset());
  } catch (error) {
    fail(error, { code: "workflow_failed", lead: "The result cannot be written as JSON" });
  }
}

const commands: { [Name in keyof Commands]: (payload: Commands[Name]) => string | void } = {
  start(input): void {
    harden();
    trackRejections();
    trackConversions();
    installExtras();
    for (const [name, value] of Object.entries(workflowGlobals(input))) define(global, name, value);
    input.absent.forEach(remove);
    run();
  },
  settle,
  finish(): void {
    const rejection = firstUnhandled();
    const lead = "A promise was rejected and nothing awaited or caught it";
    if (rejection) fail(rejection.error, { code: "workflow_promise_rejected", lead });
  },
  where: () => stringify({ __proto__: null, stack: new NativeError().stack, offset: lastOffset() }),
};

/** Carries out one of the host's commands. */
export default function receive(command: keyof Commands, json: string): string {
  return commands[command](parse(json) as never) ?? "";
}
