import { ENGINE_GLOBALS } from "../names.ts";
import { banned } from "./bridge.ts";
import { construct, define, getPrototypeOf, global } from "./intrinsics.ts";

/** Every kind of function has a constructor that compiles text. */
function removeCompilers(): void {
  for (const sample of [function (): void {}, async () => {}, function* () {}, async function* () {}]) {
    const prototype = getPrototypeOf(sample);
    const standIn = function (): never {
      banned("The Function constructor", "code");
    };
    Object.defineProperty(standIn, "name", { value: prototype.constructor.name });
    standIn.prototype = prototype;
    define(prototype, "constructor", standIn);
  }
}

function removeClock(): void {
  const NativeDate = Date;
  const standIn = function (...values: unknown[]): unknown {
    if (!new.target) banned("Date()", "clock");
    if (values.length === 0) banned("new Date() with no argument", "clock");
    return construct(NativeDate, values, new.target);
  };
  Object.defineProperty(standIn, "name", { value: "Date" });
  standIn.prototype = NativeDate.prototype;
  define(standIn, "parse", NativeDate.parse);
  define(standIn, "UTC", NativeDate.UTC);
  define(standIn, "now", () => banned("Date.now()", "clock"));
  define(NativeDate.prototype, "constructor", standIn);
  define(global, "Date", standIn);
}

/** Takes away whatever compiles code or differs between two runs. */
export function harden(): void {
  removeCompilers();
  removeClock();
  define(Math, "random", () => banned("Math.random()", "random"));
  // The first would hand a script the functions on the stack, ours included; the second could blank its positions.
  Reflect.deleteProperty(Error, "prepareStackTrace");
  Reflect.deleteProperty(Error, "stackTraceLimit");
  const kept = new Set(ENGINE_GLOBALS);
  for (const name of Object.getOwnPropertyNames(global)) if (!kept.has(name)) delete global[name];
}

/** Deletes a global such as `Date`, or a member such as `Date.now`. */
export function remove(path: string): void {
  const [name, member] = path.split(".") as [string, string?];
  if (member) delete (global[name] as Record<string, unknown>)[member];
  else delete global[name];
}
