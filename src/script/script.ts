import type { Json } from "../base/json.ts";

/** The two readings of a script, where Agent Script and the Ultracode contract disagree. */
export const DIALECTS = ["portable", "ultracode"] as const;

/** One of `DIALECTS`. */
export type Dialect = typeof DIALECTS[number];

/** The largest script, in bytes. */
export const MAX_SCRIPT_BYTES = 1024 * 1024;

/** The literal that a script exports first. */
export interface ScriptMeta {
  name: string;
  description?: string;
  whenToUse?: string;
  phases: { title: string; detail?: string }[];
}

/** A place in a script. Both numbers count from 1. */
export interface Position {
  line: number;
  column: number;
}

/** One `agent(...)` in the text, with the options that can be known without running it. */
export interface AgentSite extends Position {
  hasSchema: boolean;
  hasKey: boolean;
  /** Set when the option is a literal, or a constant that holds one. */
  schema?: Json;
  model?: string;
  effort?: string;
  isolation?: string;
  agentType?: string;
}

/** A script as the sandbox evaluates it. */
export interface Compiled {
  /** A function expression, with the lines of the source. */
  code: string;
  /** What `code` has beyond the source, in order. `at` is an offset in the source. */
  insertions: { at: number; length: number }[];
  /** Clocks and randomness that the script tests with `typeof`, which it must find missing. */
  absent: string[];
}

/** A script that has passed every check made at load. */
export interface Script {
  /** What errors call it: a path, or a name such as `<inline>`. */
  file: string;
  /** Without a BOM, and with line feeds alone. */
  source: string;
  /** The same for two sources that differ only in a BOM or line endings. */
  hash: string;
  meta: ScriptMeta;
  dialect: Dialect;
  /** What `args` is when the run has none. */
  defaultArgs: Json | undefined;
  /** Which of our globals it refers to, by scope. */
  globals: ReadonlySet<string>;
  agentSites: AgentSite[];
  /** Each `workflow(...)` in the text, with its target when that is a literal. */
  workflowSites: (Position & { target?: Json })[];
  compiled: Compiled;
}
