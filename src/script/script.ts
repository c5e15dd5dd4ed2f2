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
  /** Something that the text does not settle, or its type, may choose its provider. */
  mayChooseProvider: boolean;
  /** Set when the option is a literal, or a constant that holds one. */
  schema?: Json;
  provider?: string;
  model?: string;
  effort?: string;
  isolation?: string;
}

/** A power that a script counts on. */
export interface Demand extends Position {
  /** As `meta.needs` names it, such as `search` or `mcp:docs`. */
  need: string;
  why: string;
  /** It rests on words that may mean something else, so it is told and not enforced. */
  isGuess?: boolean;
}

/** An object in the text that gives an agent a type or a worktree. */
export interface AgentShape extends Position {
  /** The types that it may name. */
  types: string[];
  /** An `agent()` call certainly gets the one type that it names. */
  isLiteral: boolean;
  /** It may give a worktree, and it may give none. */
  isIsolated: boolean;
  mayShare: boolean;
  isReadOnly: boolean;
  disallowedTools: string[];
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
  /** Null unless it comes from a file. */
  path: string | null;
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
  agentShapes: AgentShape[];
  /** What `meta.needs` declares and, in a portable script, what prompts call for. */
  demands: Demand[];
  /** Where a portable script asks an agent to commit. */
  commits?: Omit<Demand, "need">;
  /** Options that `agent()` is given and does not have. */
  ignoredOptions: string[];
  /** The command of each `exec(...)`, as it is written. */
  commands: string[];
  /** Where it first gives a step a worktree. */
  firstWorktree?: Position;
  /** What is said of each shell line that holds an agent's answer. */
  pastedAnswers: string[];
  /** Each `workflow(...)` in the text, with its target when that is a literal. */
  workflowSites: (Position & { target?: Json })[];
  compiled: Compiled;
}
