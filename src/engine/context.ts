import type { AgentBackend } from "../backends/backend.ts";
import type { Json, JsonObject } from "../base/json.ts";
import type { Grants } from "../journal/entries.ts";
import type { History, HistoryData } from "../journal/history.ts";
import type { RunStore } from "../journal/store.ts";
import type { Sandbox, ScriptHost, ScriptInput, WorkflowTarget } from "../script/host.ts";
import type { Script } from "../script/script.ts";
import type { RunOptions, Tier } from "../settings/types.ts";
import type { Worktree } from "../workspace/worktree/record.ts";
import type { Budget } from "./budget.ts";
import type { Deliveries } from "./deliveries.ts";
import type { Scheduler } from "./scheduler.ts";
import type { Tally } from "./tally.ts";
import type { Throttle } from "./throttle.ts";

/** A named profile for agents. */
export interface AgentType {
  instructions?: string;
  model?: string;
  effort?: string;
  /** It may not write, whatever the run grants. */
  isReadOnly: boolean;
}

/** What one attempt runs, and how. */
export interface AttemptSetup {
  script: Script;
  args: Json | undefined;
  cwd: string;
  attemptIndex: number;
  /** Null only for a script that can start no agent. */
  model: string | null;
  budget: number | null;
  grants: Grants;
  options: RunOptions;
  tiers: Record<string, Tier>;
  agentTypes: ReadonlyMap<string, AgentType>;
  history: HistoryData;
  /** Each transcript that an agent may continue, by its id. */
  transcripts: ReadonlyMap<string, { items: Json[]; refusedWrites: number }>;
}

/** The engine's ways out to the world. */
export interface Services {
  backend: Pick<AgentBackend, "open">;
  /** Awaited before each live agent, so that a pure replay starts no backend. */
  ready(): Promise<unknown>;
  store: RunStore;
  createSandbox(script: Script, input: ScriptInput, host: ScriptHost): Sandbox;
  /** Finds and loads a nested workflow, or throws a `WorkflowError`. */
  loadChild(target: WorkflowTarget, args: Json | undefined): Script;
  readWorkspace(kind: "workspaceContext" | "changeEvidence", options: JsonObject): Promise<Json>;
  /** Undefined when worktrees are only pretended, as in a dry run. */
  worktrees?: {
    create(path: string): Promise<Worktree>;
    hasChanges(worktree: Worktree): Promise<boolean>;
    remove(worktree: Worktree): Promise<void>;
  };
  /** Starts a script's timer, and returns what clears it. */
  setTimer(fire: () => void, delayMs: number): () => void;
}

/** What the parts of one attempt share. */
export interface Context extends Services {
  setup: AttemptSetup;
  history: History;
  budget: Budget;
  scheduler: Scheduler;
  throttle: Throttle;
  deliveries: Deliveries;
  tally: Tally;
  /** Aborts when the attempt must end. */
  signal: AbortSignal;
  /** Ends the attempt with this failure, unless it has ended already. */
  stop(error: unknown): void;
  /** Makes the end of the attempt wait for `work`. If that rejects, the attempt stops. */
  track(work: Promise<void>): void;
}
