import type { AgentBackend } from "../backends/backend.ts";
import type { Json } from "../base/json.ts";
import type { Note, Runtime } from "../journal/entries.ts";
import type { RunState } from "../journal/state.ts";
import type { RunStore } from "../journal/store.ts";
import type { Question } from "../journal/terms.ts";
import type { TranscriptLine } from "../journal/transcripts.ts";
import type { Sandbox, ScriptHost, ScriptInput, WorkflowTarget } from "../script/host.ts";
import type { Script } from "../script/script.ts";
import type { RunOptions, Tier } from "../settings/types.ts";
import type { SpendLimits } from "./agent/budget.ts";
import type { TypeFinder } from "./agent/profile.ts";
import { Threads } from "./agent/threads.ts";
import type { Deliveries } from "./deliveries.ts";
import type { Lane } from "./lane.ts";
import type { Questions } from "./questions.ts";
import type { Scheduler, SlotPool } from "./scheduler.ts";
import { Turns } from "./turns.ts";
import { Worktrees } from "./worktrees.ts";

/** What one attempt runs, beside what its first entry says. */
export interface AttemptSetup {
  script: Script;
  args: Json | undefined;
  options: RunOptions;
  tiers: Record<string, Tier>;
  /** Each transcript that an agent may continue, by its id. */
  transcripts: ReadonlyMap<string, TranscriptLine[]>;
  /** What the user has been told since the launch, and is not told again. */
  notices: Set<string>;
}

/** What the engine uses of a backend. */
export type AgentRunner = Pick<AgentBackend, "open" | "abilities" | "readQuota">;

/** The engine's ways out to the world. */
export interface Services {
  /** The backend of a provider, or of the run's own, once it is prepared. What this rejects with stops the run. */
  backendFor(provider: string | undefined): Promise<AgentRunner>;
  store: RunStore;
  createSandbox(script: Script, input: ScriptInput, host: ScriptHost): Sandbox;
  /** Finds and loads a nested workflow, or throws a `WorkflowError`. */
  loadChild(target: WorkflowTarget, args: Json | undefined): Script;
  agentTypes: TypeFinder;
  /** A value that changes when the project does; null where none can be taken. */
  stampProject(): Promise<string | null>;
  exec: NonNullable<AgentBackend["exec"]>;
  /** Puts a question to a person who is at hand, until `signal` aborts. Undefined leaves it open. */
  askPerson?(question: Question, signal: AbortSignal): Promise<Json | undefined>;
  /** What `parts` holds in the last entry of a run that waits. */
  hashParts(run: RunState): Record<string, string>;
  /** What a built-in's result says that the run has left undone. */
  unfinishedIn?(result: Json): string | false;
  /** Worktrees are only pretended, as in a dry run. */
  isPretence?: boolean;
  /** Starts a script's timer, and returns what clears it. */
  setTimer(fire: () => void, delayMs: number): () => void;
}

/** What the parts of one attempt share. */
export interface Context extends Services, AttemptSetup {
  run: RunState;
  runtime: Runtime;
  /** Those of all agents. */
  slots: SlotPool;
  laneFor(provider: string | undefined): Lane;
  questions: Questions;
  limits: SpendLimits;
  /** The queue of `exec()`. */
  commands: Scheduler;
  turns: Turns;
  worktrees: Worktrees;
  threads: Threads;
  deliveries: Deliveries;
  /** Aborts when the attempt must end. */
  signal: AbortSignal;
  /** Ends the attempt with this failure, unless it has ended already. */
  stop(error: unknown): void;
  /** Makes the end of the attempt wait for `work`. If that rejects, the attempt stops. */
  track(work: Promise<void>): void;
  /** Says that a step has ended or queued, after which nothing may be left that can go on. */
  checkStandstill(): void;
  note(note: Note): void;
}
