// What the host and the guest say to each other. A message is a name and one JSON text.
import type { ScriptInput, StepKind } from "../host.ts";

/** The names of the guest's messages. Each carries an array of arguments, but `returned`, which carries the result. */
export type Request =
  | StepKind
  | "clearTimer"
  | "withdraw"
  | "log"
  | "phase"
  | "announcePlan"
  | "announcePhasePlan"
  | "dropped"
  | "warning"
  | "noResult"
  | "spent"
  | "hash"
  | "returned"
  | "failed"
  | Service;

/** The requests that borrow one of the host's standard objects. */
export type Service = "url" | "parseQuery" | "formatQuery" | "encode" | "decode" | "atob" | "btoa" | "intl";

/** An error that the guest is to raise in the script. */
export interface Refusal {
  message: string;
  name?: string;
  code?: string;
  overLimit?: boolean;
}

/** How the host answers a request, and how it settles a call. */
export interface Reply {
  value?: unknown;
  error?: Refusal;
}

/** Where in a script something happened. */
export interface Whereabouts {
  stack?: string;
  /** An offset in the source, for when the stack names no place. */
  offset?: number;
}

/** Why a script failed. */
export interface FailureReport extends Refusal, Whereabouts {
  /** What comes before the error's own words, when they do not tell the whole story. */
  lead?: string;
}

/** The host's messages, and what each carries. */
export interface Commands {
  start: ScriptInput & { absent: string[]; freezesArgs: boolean };
  settle: Reply & { id: number };
  finish: null;
  /** Answered with the script's `Whereabouts`. */
  where: null;
}

/** The programs that the guest can have the host evaluate. */
export type Loadable = "script" | "extras";

/** The `Intl` classes that a script can use, with their methods beside `resolvedOptions`. */
export const INTL_CLASSES: Record<string, readonly string[]> = {
  Collator: ["compare"],
  DateTimeFormat: ["format", "formatToParts", "formatRange"],
  DisplayNames: ["of"],
  ListFormat: ["format", "formatToParts"],
  NumberFormat: ["format", "formatToParts", "formatRange"],
  PluralRules: ["select"],
  RelativeTimeFormat: ["format", "formatToParts"],
  Segmenter: ["segment"],
};
