import type { Json, JsonObject } from "../base/json.ts";
import type { ExecResult } from "../script/globals.ts";

/** What runs agents for the engine. The engine owns queueing, retries, repair turns, the budget and the journal. */
export interface AgentBackend {
  /** What it can do. Default: `strict`, true, true and false. */
  abilities?: Partial<BackendAbilities>;
  /**
   * Called once, before the first agent. Checks the choices without spending, and returns the model that agents get
   * when they name none. Rejects with a `WorkflowError` that says what to change.
   */
  prepare(choices: ModelChoices, signal: AbortSignal): Promise<string>;
  /** Begins a conversation for one agent. Once `signal` aborts, `open` and `turn` reject promptly with its reason. */
  open(spec: AgentSpec, observer: AgentObserver, signal: AbortSignal): Promise<AgentSession>;
  /** Runs a script's command. Without this, Codex's sandbox does. A `WorkflowError` stops the run. */
  exec?(spec: CommandSpec, signal: AbortSignal, notice: (message: string) => void): Promise<ExecResult>;
  /** The plan's windows, at no cost and after `prepare`. Undefined if the account has no plan; empty if none is known. */
  readQuota?(): Promise<QuotaWindow[] | undefined>;
  /** Ends everything that the backend started. */
  close(): Promise<void>;
}

/** What a backend can do. */
export interface BackendAbilities {
  /** The `outputSchema` that it takes: one of OpenAI's strict subset, any that a script wrote, or none. */
  schemas: "strict" | "any" | "none";
  /** Its responses cost tokens, which it reports. Limits on spend do not apply to one that costs nothing. */
  usage: boolean;
  /** It can carry an agent on from the items that it gave to `AgentObserver.item`. */
  continuing: boolean;
  /** It reads `AgentSpec.history`. Otherwise the earlier calls of a thread go before the prompt, as text. */
  threads: boolean;
}

/** The abilities of a backend that names none. */
export const DEFAULT_ABILITIES: BackendAbilities = { schemas: "strict", usage: true, continuing: true, threads: false };

/** What a run has chosen before its first agent. */
export interface ModelChoices {
  /** Undefined leaves the choice to the backend. */
  model: string | undefined;
  effort: string;
  /** Models that the script names in its text. */
  otherModels: string[];
  /** The MCP servers that the run grants. */
  mcpServers: string[];
  /** The most that an agent in the project's own directory may do. */
  capabilities?: Capabilities;
}

/** One conversation with a model. */
export interface AgentSession {
  /**
   * Sends a message and resolves with the final answer, or rejects with an `AgentError`. The first turn gets the
   * agent's prompt, also when the spec has a transcript to continue; later turns ask for a missing answer or a repair.
   */
  turn(message: string, outputSchema?: JsonObject): Promise<string>;
  /**
   * Takes up the turn that failed, in the same conversation, under `signal` in place of the earlier one. A session
   * without this is closed when a turn fails, and the next try opens another.
   */
  retry?(signal: AbortSignal): Promise<string>;
  /** Adds a message to the turn that runs. Never rejects. */
  tell?(message: string): Promise<void>;
  /** Ends its commands, but not the conversation, which `resume` then opens for the next call of its thread. Never rejects. */
  rest?(): Promise<void>;
  resume?(signal: AbortSignal): void;
  /** Ends the conversation and any command that it still runs. Never rejects. */
  close(): Promise<void>;
}

/** Everything that one agent is and may do. */
export interface AgentSpec {
  label?: string;
  /** The prompt as the script wrote it, for a backend that stands in for a model. */
  prompt?: string;
  /** The schema as the script wrote it. A stand-in may answer in this form rather than that of `outputSchema`. */
  schema?: Json;
  cwd: string;
  /** The top of its worktree, if it has one. That holds `cwd`. */
  worktree?: string;
  /** Ignored folders of that worktree in which it may write, though it is read-only. */
  openFolders?: string[];
  /** The provider that its call names. A backend that the library is given gets the agents of all. */
  provider?: string;
  model: string;
  effort: string;
  /** The instructions of its agent type. */
  instructions?: string;
  capabilities: Capabilities;
  /** Every item that earlier tries gave to `AgentObserver.item`, in order. Empty on a first try. */
  transcript: Json[];
  /** The name of its thread, and the same items of the earlier calls on that. */
  thread?: string;
  history?: Json[];
}

/** One call of `exec()`. */
export interface CommandSpec extends Pick<AgentSpec, "cwd" | "worktree" | "openFolders" | "capabilities"> {
  /** A shell line, or a program and its arguments. */
  command: string | string[];
  /** 0 allows any time. */
  timeoutMs: number;
  /** The script itself forbids writing. */
  readOnly?: boolean;
}

/** What an agent may do beyond reading. */
export interface Capabilities {
  /** With `worktree` or `workspace` it may write in its `cwd`, which is its own worktree or the shared project. */
  write: "none" | "worktree" | "workspace";
  /** Its commands may reach anything. */
  network: boolean;
  /** Without `network`, the only hosts that they may reach. */
  hosts?: string[];
  /** Paths, from the run's directory, that it may read though they would be hidden. */
  read?: string[];
  webSearch: boolean;
  mcpServers: string[];
  /** For those of them whose tools it may not all use: the `only` ones that it may, and those that it may not. */
  mcpTools?: { server: string; only?: string[]; except?: string[] }[];
}

/** What an agent may do when nothing is granted. */
export const READ_ONLY: Capabilities = { write: "none", network: false, webSearch: false, mcpServers: [] };

/** One window of a plan's quota. */
export interface QuotaWindow {
  /** The provider's own, such as `primary`. */
  name: string;
  usedPercent: number;
  minutes: number | null;
  /** In epoch milliseconds. */
  resetsAt: number | null;
}

/** Tokens of one or more model responses. Input includes what the cache read or wrote, and output includes reasoning. */
export interface TokenUsage {
  inputTokens: number;
  cachedInputTokens: number;
  cacheWriteInputTokens?: number;
  outputTokens: number;
  reasoningOutputTokens: number;
}

/** A tool call, described for people. */
export interface ToolCall {
  id: string;
  kind: "command" | "fileChange" | "mcp" | "webSearch" | "other";
  /** The command line, the changed paths, the tool's name or the query. */
  summary: string;
}

/** How a tool call ended. */
export interface ToolResult extends ToolCall {
  ok: boolean;
  /** The end of its output, bounded. */
  output: string;
  /** Whether the sandbox refused a write to the project. */
  writeRefused: boolean;
  /** Any other power that the call showed to be missing. */
  lack?: Lack;
}

/** What an agent can be short of. `file` is a hidden one. */
export const NEEDS = ["write", "network", "search", "file"] as const;

/** A power that an agent turned out not to have. */
export interface Lack {
  need: typeof NEEDS[number] | "other";
  /** The host, or the file. */
  target?: string;
  /** Its own words, if it reports that this blocks its task. The run is then partial. */
  reason?: string;
}

/** Hears what an agent does while it works. */
export interface AgentObserver {
  /**
   * Any sign of life from the model. Silence for too long is a stall, but not while a tool runs. A backend whose tools
   * can run on in the background says each time whether the agent now `awaitsTools`.
   */
  activity(awaitsTools?: boolean): void;
  /** A piece of the conversation to store, in a form that only the backend reads. */
  item(item: Json): void;
  /** The cost of one model response; null for a whole response that came without it. */
  usage(usage: TokenUsage | null): void;
  /** Windows of the plan, as the provider has just reported them. */
  quota(windows: QuotaWindow[]): void;
  /** A request has failed, and the backend sends it again by itself. */
  retrying(error: AgentError): void;
  /** The model has been given the result of one of its calls. Neither text holds ids or times, so a loop shows. */
  exchanged(exchange: { call: string; result: string; elapsedMs: number }): void;
  toolStarted(call: ToolCall): void;
  toolFinished(result: ToolResult): void;
  /** Something that the user should hear, such as an effort moved to one that the model has. */
  notice(message: string): void;
}

/**
 * What a failed try means for the run.
 *
 * - `transient`: try again (5xx, a dropped stream, a dead server).
 * - `rate_limit`: try again, with fewer agents at once.
 * - `usage_limit`: no agent can work until the limit resets.
 * - `fatal`: no agent can work until the user acts (sign-in, a broken configuration).
 * - `terminal`: this agent cannot succeed, but others can.
 * - `unexplained`: either of the last two. A trivial question to the same model decides which.
 */
export type AgentErrorKind = "transient" | "rate_limit" | "usage_limit" | "fatal" | "terminal" | "unexplained";

/** A classified failure of one try. */
export class AgentError extends Error {
  /** @param retryAt When the provider says that a limit ends, in epoch milliseconds. */
  constructor(readonly kind: AgentErrorKind, message: string, readonly retryAt?: number) {
    super(message);
  }
}

/** No tokens. */
export const NO_USAGE: TokenUsage = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0, reasoningOutputTokens: 0 };

/** The sum of two costs. */
export function addUsage(a: TokenUsage, b: TokenUsage): TokenUsage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    cachedInputTokens: a.cachedInputTokens + b.cachedInputTokens,
    cacheWriteInputTokens: (a.cacheWriteInputTokens ?? 0) + (b.cacheWriteInputTokens ?? 0),
    outputTokens: a.outputTokens + b.outputTokens,
    reasoningOutputTokens: a.reasoningOutputTokens + b.reasoningOutputTokens,
  };
}

/** Input and output together: the figure that events call `tokens`. */
export function totalTokens({ inputTokens, outputTokens }: TokenUsage): number {
  return inputTokens + outputTokens;
}
