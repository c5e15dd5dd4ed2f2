// The types of what a workflow script can use. This file imports nothing, so that an editor can read it alone.

/** A reasoning effort. A model that lacks the one asked for runs at its nearest. */
export type Effort = "none" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max" | "ultra";

/** The options of `agent()`. One that is `undefined` or `null` counts as left out. */
export interface AgentCallOptions {
  /** The name shown in progress, such as `review:auth`. */
  label?: string;
  /** The progress group. Inside `parallel` and `pipeline`, use this instead of `phase()`. */
  phase?: string;
  /** A name, unique in this workflow, by which a resume knows the call: up to 160 of `A-Z a-z 0-9 _ . : / @ + -`. */
  key?: string;
  /** A JSON Schema. The call then resolves a value that fits it, instead of text. */
  schema?: object | boolean;
  /** A provider of the user's Codex configuration, or `claude`. It needs `--agent-providers`. Default: Codex's own. */
  provider?: string;
  /** A model id, or a tier such as `haiku` or `opus`. Default: the run's model. */
  model?: string;
  /** Default: the run's effort. */
  effort?: Effort;
  /** Runs the agent in a git worktree of its own. */
  isolation?: "worktree";
  /** It may not write, whatever the run grants. */
  readOnly?: boolean;
  /** The name of an agent type. */
  agentType?: string;
  /** Claude Code's names of tools that it may not use, such as `Edit`, `WebSearch` or `mcp__docs`. */
  disallowedTools?: readonly string[];
  /** How long its model may be silent before it is retried; 0 is for ever. Default: `--stall-timeout-ms`. */
  stallMs?: number;
  /** How long it may work before it fails; 0 is for ever. Default: `--agent-timeout`. */
  timeoutMs?: number;
  /** Stops it once the script no longer wants it. The call then resolves `null`, and the run is not partial. */
  signal?: AbortSignal;
  /** Runs it in the worktree of this name, which other steps share. */
  worktree?: string;
  /** Continues the conversation of this name. */
  thread?: string;
}

/** The options of `exec()`. */
export interface ExecCallOptions
  extends Pick<AgentCallOptions, "label" | "phase" | "key" | "worktree" | "readOnly" | "signal"> {
  /** Default: 10 minutes. 0 allows any time. */
  timeoutMs?: number;
}

/** The options of `ask()`. */
export type AskOptions = Pick<AgentCallOptions, "label" | "key" | "schema" | "signal">;

/** How a command ended. Of each stream, the first and the last 32 KiB are kept. */
export interface ExecResult {
  /** It exited with 0. */
  ok: boolean;
  /** Null if it timed out. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
  timedOut: boolean;
  truncated: boolean;
}

/** What a script has decided about a worktree, and the files that had changed in it. */
export interface WorktreeVerdict {
  worktree: string;
  kept: boolean;
  files: string[];
}

/** A named worktree. Each method takes its turn after the steps that were called before it. */
export interface WorktreeHandle {
  /** Its changes as a patch. */
  diff(): Promise<string>;
  /** Marks it for `worktrees apply`. With a message, `--commit` makes it one commit. A later change takes the mark away. */
  keep(message?: string): Promise<WorktreeVerdict>;
  /** Drops its changes. A later step starts from its base. */
  discard(): Promise<WorktreeVerdict>;
}

/** The options of `workspaceContext()`. A number out of range is clamped. */
export interface WorkspaceContextOptions {
  /** Words that choose which files to include. */
  query?: string;
  /** Paths to include, relative to the project. */
  files?: readonly string[];
  /** Adds the evidence of the current change. */
  includeDiff?: boolean;
  /** Also covers the commits since the merge base with this ref. */
  diffBaseRef?: string;
  /** 1 to 100. Default: 24. */
  maxFiles?: number;
  /** 1,000 to 50,000. Default: 12,000. */
  maxFileBytes?: number;
  /** 10,000 to 200,000. Default: 80,000. */
  maxBytes?: number;
  /** 1,000 to 200,000. Default: 60,000. */
  maxDiffBytes?: number;
}

/** Which step of a change: merge base to HEAD, HEAD to index, or index to working tree (with untracked files). */
export type DiffKind = "committed" | "staged" | "unstaged";

/** Why a changed file was not read. */
export type DropRule =
  | "secret"
  | "binary"
  | "generated"
  | "vendored"
  | "lockfile"
  | "submodule"
  | "nested_repository"
  | "unreadable";

/** One hunk. Its line numbers are those of the two sides of its own diff. */
export type Hunk = {
  /** `hunk:<kind>:<path>:<n>`, counting from 1. */
  ref: string;
  oldStart: number;
  oldLines: number;
  newStart: number;
  newLines: number;
  /** The `@@` line and the body, ending in a line feed. A new file is one hunk, however large. */
  text: string;
};

/** What one step did to one file. A pure rename, a mode change and an empty file have no hunks. */
export type FileDiff = {
  kind: DiffKind;
  /** `diff:<kind>:<path>`. */
  ref: string;
  /** Git's mode (`100644`, `100755`, `120000` for a symbolic link); null on a side that lacks the file. */
  oldMode: string | null;
  newMode: string | null;
  hunks: Hunk[];
};

/** One changed file that was read. */
export type FileChange = {
  /** Its newest name, relative to the run's directory; it starts with `../` for a file outside that. */
  path: string;
  /** `file:<path>`. */
  ref: string;
  /** Over all steps together. */
  status: "added" | "modified" | "deleted" | "renamed" | "conflicted";
  /** Its first name, when it was renamed. */
  oldPath: string | null;
  /** Lines in the working tree now; 0 when deleted. */
  lineCount: number;
  /** Oldest step first, at most one of each kind. */
  diffs: FileDiff[];
};

/** One changed file that was not read. */
export type DroppedFile = { path: string; rule: DropRule };

/** A whole change. Every changed file is in `files` or in `dropped`, each sorted by path from the top level. */
export type ChangeEvidence = {
  /** `git:<HEAD>:sha256:<hex>`; HEAD is all zeros when there is none. */
  sourceSnapshotId: string;
  contextHash: string;
  allowedEvidenceIndexDigest: string;
  diffBaseRef: string | null;
  /** True when there is nothing to review. */
  gated: boolean;
  /** When gated, why, and what to do; else null. */
  reason: string | null;
  files: FileChange[];
  dropped: DroppedFile[];
};

/** What `changeEvidence()` resolves. */
export type Change = ChangeEvidence & {
  /** The run's `--ref-policy`. */
  refPolicy: "strict" | "lenient";
};

/** A phase as it is announced before it runs. */
export interface AnnouncedPhase {
  id?: string;
  title: string;
  goal?: string;
  agents: readonly { id?: string; title: string; focus?: string; label?: string }[];
}

/** The run's output tokens and caps. Nested workflows share them. */
export interface Budget {
  /** The value of `--budget`, or null without one. */
  readonly total: number | null;
  /** The output tokens used so far. */
  spent(): number;
  /** What is left of `total`: never below 0, and `Infinity` without a budget. */
  remaining(): number;
  /** The most `agent()` calls in one run: `--max-agents`. */
  readonly maxAgentCalls: number;
  /** How many items of one `parallel` or `pipeline` call can have an agent running at once. */
  readonly maxParallelism: number;
  /** How many agents run at once, or null when that is unbounded. */
  readonly agentConcurrency: number | null;
  /** The providers that `--agent-providers` grants. */
  readonly providers: readonly string[];
}

/** A step of `pipeline()`. The first stage gets the item itself as `previous`. */
export type Stage<Previous, Item, Result> = (previous: Previous, item: Item, index: number) => Result | Promise<Result>;

/** What an item of `parallel()` comes to. */
export type ItemResult<Item> = Awaited<Item extends () => infer Result ? Result : Item> | null;

/** Every global that a script has beyond standard JavaScript. */
export interface ScriptGlobals {
  /**
   * Runs one agent, and resolves its final message or, with a `schema`, a value that fits it. When the agent fails, an
   * `ultracode` script gets an error with a `code`, and a `portable` script gets `null`.
   */
  agent: {
    <T = unknown>(prompt: string, options: AgentCallOptions & { schema: object | boolean }): Promise<T>;
    (prompt: string, options?: AgentCallOptions & { schema?: undefined }): Promise<string>;
    (prompt: string, options?: AgentCallOptions): Promise<unknown>;
  };
  /** Runs a shell line, or a program with its arguments, under an agent's confinement. A failing one resolves too. */
  exec: (command: string | readonly string[], options?: ExecCallOptions) => Promise<ExecResult>;
  /** Waits for a person, and resolves their text or, with a `schema`, a value that fits it. */
  ask: {
    <T = unknown>(question: string, options: AskOptions & { schema: object | boolean }): Promise<T>;
    (question: string, options?: AskOptions & { schema?: undefined }): Promise<string>;
  };
  /** The worktree that steps name with their `worktree` option. */
  worktree: (name: string) => WorktreeHandle;
  /** Starts every function at once and waits for all, promises too. An item that throws becomes `null`. */
  parallel: <const Items extends readonly unknown[]>(
    items: Items,
  ) => Promise<{ -readonly [Index in keyof Items]: ItemResult<Items[Index]> }>;
  /** Takes each item through the stages without waiting for the others. An item whose stage throws becomes `null`. */
  pipeline: {
    <I, A>(items: readonly I[], a: Stage<I, I, A>): Promise<(A | null)[]>;
    <I, A, B>(items: readonly I[], a: Stage<I, I, A>, b: Stage<A, I, B>): Promise<(B | null)[]>;
    <I, A, B, C>(items: readonly I[], a: Stage<I, I, A>, b: Stage<A, I, B>, c: Stage<B, I, C>): Promise<(C | null)[]>;
    <I>(items: readonly I[], ...stages: Stage<never, I, unknown>[]): Promise<unknown[]>;
  };
  /** Runs another workflow, one level deep, and resolves its result. An `ultracode` script needs `--nested-workflows enabled`. */
  workflow: <T = unknown>(
    target: string | { name: string } | { scriptPath: string } | { script: string },
    args?: unknown,
  ) => Promise<T>;
  /** Resolves a bounded text about the repository, to put in a prompt. */
  workspaceContext: (options?: WorkspaceContextOptions) => Promise<string>;
  /** Resolves the whole current change as data. Unlike any other call, a resume reads it afresh. */
  changeEvidence: (options?: { diffBaseRef?: string }) => Promise<Change>;
  /** Starts a progress group. The title should be one of `meta.phases`. */
  phase: (title: string) => void;
  /** Shows what the whole run intends to do. */
  announcePlan: (plan: { mode?: string; rationale?: string; phases: readonly AnnouncedPhase[] }) => void;
  /** Shows what one phase intends to do. */
  announcePhasePlan: (plan: AnnouncedPhase) => void;
  /** Adds a line to the run's progress. Takes any values and never throws. */
  log: (...values: unknown[]) => void;
  /** Each method is `log`. */
  console: Record<"log" | "info" | "warn" | "error" | "debug", (...values: unknown[]) => void>;
  /** `sha256:` and the hex digest of a value's JSON, with its keys sorted. */
  hash: (value: unknown) => string;
  /** The run's input: any JSON value. In the `ultracode` dialect it is deeply frozen. */
  args: unknown;
  /** The run's output tokens and caps. */
  budget: Budget;
  /** Calls back once, after a delay. A callback that throws fails the run. */
  setTimeout: <A extends unknown[]>(callback: (...values: A) => unknown, delayMs?: number, ...values: A) => number;
  /** Calls back after every delay, until cleared. */
  setInterval: ScriptGlobals["setTimeout"];
  /** Cancels a timer of either kind. */
  clearTimeout: (timer?: number) => void;
  /** The same as `clearTimeout`. */
  clearInterval: ScriptGlobals["clearTimeout"];
}
