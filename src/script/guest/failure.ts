import { ask, overLimitErrors } from "./bridge.ts";
import { format } from "./format.ts";
import { create } from "./intrinsics.ts";
import type { FailureReport } from "./protocol.ts";

let lastReached: number | undefined;
let lastThrow: { value: unknown; offset: number } | undefined;

/** Notes that the top level of the script awaits or returns `value` at `offset`. */
export function reached<T>(offset: number, value: T): T {
  lastReached = offset;
  return value;
}

/** Where the top level of the script last awaited or returned. */
export function lastOffset(): number | undefined {
  return lastReached;
}

/** Notes that the script throws `value` at `offset`. */
export function thrown<T>(offset: number, value: T): T {
  lastThrow = { value, offset };
  return value;
}

function textField(owner: unknown, name: string): string | undefined {
  try {
    const value = (owner as Record<string, unknown>)[name];
    return typeof value === "string" ? value : undefined;
  } catch {
    return undefined;
  }
}

/** What can be told of anything that was thrown. Never throws. */
export function describe(error: unknown): FailureReport {
  const report: FailureReport = create(null);
  report.message = textField(error, "message") ?? format(error);
  report.name = textField(error, "name");
  report.code = textField(error, "code");
  report.stack = textField(error, "stack");
  report.offset = lastThrow && lastThrow.value === error ? lastThrow.offset : lastReached;
  report.overLimit = overLimitErrors.has(error);
  return report;
}

/** Ends the script with `error`. A `cause` replaces the error's own code, and leads into its message. */
export function fail(error: unknown, cause?: { code: string; lead: string }): void {
  const report = describe(error);
  if (cause) {
    report.code = cause.code;
    report.lead = cause.lead;
  }
  ask("failed", report);
}
