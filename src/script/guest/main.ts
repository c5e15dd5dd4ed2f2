// The entry of the code that runs inside the sandbox, before and around a script.
import { EXTRA_GLOBALS } from "../names.ts";
import { loadBody, loadExtras } from "./bridge.ts";
import { settle } from "./calls.ts";
import type allExtras from "./extras/main.ts";
import { fail, lastOffset, reached, thrown } from "./failure.ts";
import { workflowGlobals } from "./globals.ts";
import { harden, remove } from "./harden.ts";
import { define, defineProperty, global, NativeError, parse, stringify } from "./intrinsics.ts";
import { argsField, builtText, sendResult, trackConversions } from "./mistakes.ts";
import type { Commands } from "./protocol.ts";
import { firstUnhandled, trackRejections, watch, watchCalls } from "./rejections.ts";

type Extras = typeof allExtras;

let loaded: Extras | undefined;

function extras(): Extras {
  return loaded ??= loadExtras() as Extras;
}

const LOCALE_METHODS: [object, keyof Extras["localeMethods"]][] = [
  [String.prototype, "localeCompare"],
  [String.prototype, "toLocaleLowerCase"],
  [String.prototype, "toLocaleUpperCase"],
  [Number.prototype, "toLocaleString"],
  [BigInt.prototype, "toLocaleString"],
  [Date.prototype, "toLocaleString"],
  [Date.prototype, "toLocaleDateString"],
  [Date.prototype, "toLocaleTimeString"],
];

/** Adds what QuickJS lacks. Few scripts use any of it, so its code is evaluated on first use. */
function installExtras(): void {
  for (const name of EXTRA_GLOBALS) {
    defineProperty(global, name, {
      configurable: true,
      get: () => (extras().globals as Record<string, unknown>)[name],
      set: (value) => define(global, name, value),
    });
  }
  for (const [prototype, name] of LOCALE_METHODS) {
    define(prototype, name, function (this: unknown, ...values: unknown[]): unknown {
      return extras().localeMethods[name](this, values);
    });
  }
}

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
