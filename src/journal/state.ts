// What a journal adds up to. `fold.ts` alone changes it; the engine and every view read it.
import { type Capabilities, type Lack, NO_USAGE, type TokenUsage } from "../backends/backend.ts";
import type { FailureReason } from "../base/errors.ts";
import type { PhasePlan } from "../script/host.ts";
import type { Checkpoint, Worktree } from "../workspace/worktree/record.ts";
import type { Ending, Fact, Note, Start } from "./entries.ts";
import { addToDigest } from "./identity.ts";
import { Spend } from "./spend.ts";
import { type EndState, noShortfall, type PreservedWorktree, type Shortfall } from "./terms.ts";
import type { NamedWorktree, WorktreeProgress } from "./worktrees.ts";

/** Something that a script waits for, through every attempt that calls it. */
export interface Step {
  /** Its place in `RunState.everyStep`. */
  number: number;
  key: string;
  /** Such as `agent` or `timer`. */
  kind: string;
  isWork: boolean;
  hasKey: boolean;
  /** Its newest call, if it is an agent. */
  agent?: Fact<"workflow.agent.started">;
  /** The same, for any other kind. */
  started?: Fact<"workflow.call.started">;
  /** What it does in a named worktree, and the state in which it left that. */
  place?: Fact<"workflow.call.started">["place"];
  checkpoint?: Checkpoint;
  /** Absent when a new try must start afresh. */
  transcriptId?: string;
  worktree?: RunWorktree;
  /** Absent when it was interrupted, or is to be tried again. An agent's has its cost too. */
  ending?:
    & Ending
    & Partial<Pick<Fact<"workflow.agent.failed">, "usage" | "toolCalls" | "repairs" | "refusedWrites">>
    & { exitCode?: number | null; basis?: number };
  /** Recorded endings are delivered from the lowest position up. */
  position: number;
  /** What `budget.spent()` gave once the script had its ending. */
  spent?: number;
  /** The digest of the work that was pending then, and the index of that attempt. */
  overtook?: { digest: number; attemptIndex: number };
  /** The index of the attempt that first called it, or that took its ending away. */
  since: number;
  /** The project before it ran, until it has settled. */
  projectStamp?: string | null;
  /** The powers that it turned out not to have, in the work that it carries on. */
  lacks?: Lack[];
  /** It has been dispatched, and has had no ending since. */
  isUnderWay?: boolean;
  /** A new try would have something to carry on from. */
  hasWork?: boolean;
  /** It had an effect that running it again would repeat. Any other work is a check. */
  hasActed?: boolean;
  /** The project changed while it ran, and the script has yet to hear from it. */
  voidsChecks?: boolean;
  /** It is new since an edit, and the script has yet to hear from it. */
  voidsUnkeyed?: boolean;
  /** It dates from before an edit, and no attempt since has replayed it. */
  predatesEdit?: boolean;
  /** It is reused, because it acted, though an earlier step has changed the project since. */
  isKept?: boolean;
  /** It failed, and the script then made the same call again, with success. */
  isSuperseded?: boolean;
}

/** A worktree that some attempt made. */
export interface RunWorktree {
  worktree: Worktree;
  label: string;
  attemptIndex: number;
  fate?: Fact<"workflow.call.settled">["worktreeFate"];
}

/** One attempt's call of a step. Times are epoch milliseconds. */
export interface Call {
  step: Step;
  /** From 1, among the commands of its attempt. */
  commandNumber?: number;
  /** The same for a question. */
  questionNumber?: number;
  stage: "open" | "ended" | "delivered";
  /** Its ending came from an earlier attempt. */
  isReplayed: boolean;
  calledAt: number;
  dispatchedAt?: number;
  endedAt?: number;
  /** The call whose ending let the script make this one. */
  follows: Call | undefined;
  /** Failures of identical calls that the script had seen when it made this one. */
  repeats?: Step[];
  /** What this attempt paid for it. */
  paid: TokenUsage;
  toolCalls: number;
  repairs: number;
  retries: number;
  /** The last sign of life. */
  latest?: Fact<"workflow.agent.activity"> | Fact<"workflow.agent.retrying"> & { until: number };
}

/** A call of `agent()`. */
export type AgentCall = Call & { step: { agent: Fact<"workflow.agent.started"> } };

/** How many of some agents are in each state, what they have cost, and when they were at work. */
export interface Census {
  total: number;
  /** Completed or reused. */
  done: number;
  reused: number;
  failed: number;
  /** By the script, which no longer wanted them. */
  stopped: number;
  active: number;
  tokens: number;
  firstAt?: number;
  lastAt?: number;
}

/** One phase, or with a null title the agents that have none. */
export interface Phase {
  title: string | null;
  /** Among those that have a title. */
  index: number;
  plan?: PhasePlan;
  hasStarted: boolean;
  census: Census;
}

/** The census of no agents. */
export function emptyCensus(): Census {
  return { total: 0, done: 0, reused: 0, failed: 0, stopped: 0, active: 0, tokens: 0 };
}

/** One pass through the script. */
export class AttemptState {
  end?: Fact<"workflow.run.completed" | "workflow.run.failed">;
  /** The time of its last fact. */
  updatedAt: number;
  readonly calls = new Map<string, Call>();
  /** By `agentIndex`. */
  readonly agents: AgentCall[] = [];
  readonly queued = new Set<AgentCall>();
  readonly active = new Set<AgentCall>();
  /** In the order in which the script got them. */
  readonly delivered: Call[] = [];
  readonly failed: AgentCall[] = [];
  readonly kept: AgentCall[] = [];
  /** The calls of `exec()`, and those of them that run. */
  readonly commands: Call[] = [];
  readonly runningCommands = new Set<Call>();
  endedCommandCount = 0;
  /** The calls of `ask()`. */
  readonly questions: Call[] = [];
  /** In the order in which the script first named them. */
  readonly worktrees = new Map<string, WorktreeProgress>();
  /** Failures that the script has seen, by the scope and identity of their calls. */
  readonly seenFailures = new Map<string, Step[]>();
  /** Digests of the pending work, by its `since`. */
  readonly pending = new Map<number, number>();
  readonly notes: { note: Note; at: number }[] = [];
  readonly phases = new Map<string | null, Phase>();
  /** The phase that began last. */
  phase: string | null = null;
  readonly census: Census = emptyCensus();
  usage: TokenUsage = NO_USAGE;
  toolCalls = 0;
  shortfall: Shortfall = noShortfall();
  /** When it tries again, while it waits at a usage limit. */
  waitingUntil: string | null = null;
  /** The same for each provider that is at one. */
  readonly waits = new Map<string | undefined, string>();
  isPaused = false;
  isCancelling = false;

  constructor(readonly start: Start) {
    this.updatedAt = start.at;
  }
}

/** A run, as of one of its attempts. */
export class RunState {
  attempt!: AttemptState;
  /** The attempts that the user launched last, oldest first, and what all but the newest of them paid. */
  launch!: { runIds: string[]; startedAt: number; tokens: number; retry?: { index: number; limit: number } };
  /** What those attempts have told the user. */
  notices = new Set<string>();
  /** Where its values and transcripts are, newest first. */
  readonly directories: string[] = [];
  /** By key. */
  readonly steps = new Map<string, Step>();
  /** Those that the script has yet to call in this attempt. */
  readonly unclaimed = new Map<string, Step>();
  /** Those whose effects nobody has looked at yet. */
  readonly unsettled = new Set<Step>();
  readonly everyStep: Step[] = [];
  readonly everyNote: Note[] = [];
  readonly worktrees: RunWorktree[] = [];
  readonly namedWorktrees = new Map<string, NamedWorktree>();
  /** The script hash of each nested workflow, as last run. */
  readonly children = new Map<string, string>();
  /** Output tokens of all attempts. */
  spent = 0;
  readonly spend: Spend = new Spend();
  /** Whether an unclaimed step may predate an edit, and whether one may be a check. */
  readonly mayHold = { unkeyed: false, checks: false };
  /** The needs over which it has stopped. Once is enough: the user has decided. */
  readonly stoppedFor = new Set<Lack["need"]>();
  nextPosition = 0;

  /** Adds a step that the run does not know yet. */
  addStep(fields: Omit<Step, "number" | "position">): Step {
    const step = { number: this.everyStep.length, position: this.nextPosition++, ...fields };
    this.everyStep.push(step);
    this.steps.set(step.key, step);
    return step;
  }
}

/** The digest of the pending work that the attempt with this index knew. */
export function pendingDigest({ pending }: AttemptState, attemptIndex: number): number {
  return [...pending].reduce((sum, [since, digest]) => since > attemptIndex ? sum : addToDigest(sum, digest), 0);
}

/** Whether a call is one of `agent()`. */
export function isAgentCall(call: Call): call is AgentCall {
  return call.step.kind === "agent";
}

/** What an agent or a command may do. */
export function capabilitiesIn({ agent, started }: Step): Capabilities | undefined {
  return (agent?.semanticOpts ?? started?.command)?.capabilities;
}

/** How an attempt that nobody runs any more has ended. */
export function endStateOf({ end }: AttemptState): EndState {
  if (end?.kind !== "workflow.run.failed") return end ? "completed" : "interrupted";
  return stateAfter(end.reason);
}

/** How an attempt has ended that stopped for this reason. */
export function stateAfter(reason: FailureReason): EndState {
  return reason === "workflow_aborted" ? "cancelled" : reason === "workflow_waiting" ? "waiting" : "failed";
}

/** A step's worktree, if it has ended and that was kept. */
export function preservedWorktreesOf({ worktree: made, ending }: Step): PreservedWorktree[] {
  if (!ending || !made?.fate || made.fate === "removed" || made.fate === "ignored_only") return [];
  return [{ path: made.worktree.path, attemptIndex: made.attemptIndex, reason: made.fate }];
}
