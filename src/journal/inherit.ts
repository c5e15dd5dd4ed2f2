import {
  type AgentReport,
  type Ending,
  type EndState,
  type Entry,
  type EntryFields,
  type Invalidation,
  isFailure,
} from "./entries.ts";
import { type Claim, History, type HistoryData, NO_HISTORY, type PastCall } from "./history.ts";
import { agentIdentity } from "./identity.ts";
import { readJournal, readStart } from "./reader.ts";
import { readValue } from "./values.ts";

/** What an attempt leaves to the next. */
export interface Legacy {
  start: Entry<"workflow.run.started">;
  endState: EndState;
  /** The script returned or threw, so it has had its say on every failure. */
  endedByItself: boolean;
  history: HistoryData;
}

/** A call of the attempt that is being read. */
interface OpenCall {
  call: PastCall;
  /** Its place in the inherited order, if it had an ending there. */
  position?: number;
  label?: string;
  /** Worked out only once a failure makes it matter. */
  identity?: () => string;
  /** Failures of identical calls that the script had seen when it made this one. */
  follows?: PastCall[];
}

/** The ending that an entry records. */
function endingOf(entry: Ending): Ending {
  if (!isFailure(entry)) return "resultHash" in entry ? { resultHash: entry.resultHash } : { result: entry.result };
  const { reason, message, overBudget } = entry;
  return { reason, message, overBudget };
}

function reportOf({ usage, toolCalls, repairs, refusedWrites, preservedWorktrees }: AgentReport): AgentReport {
  return { usage, toolCalls, repairs, refusedWrites, preservedWorktrees };
}

function withoutPosition({ position: _, ...call }: Claim): PastCall {
  return call;
}

/** Plays an attempt's entries over the history that it began with. */
class HistoryFold {
  readonly #history: History;
  readonly #open = new Map<string, OpenCall>();
  readonly #delivered: PastCall[] = [];
  readonly #endedLive = new Set<OpenCall>();
  readonly #seenFailures = new Map<string, PastCall[]>();
  readonly #worktrees: HistoryData["worktrees"];
  #spent: number;

  constructor(inherited: HistoryData, private readonly attemptIndex: number) {
    this.#history = new History(inherited);
    this.#worktrees = [...inherited.worktrees];
    this.#spent = inherited.spent;
  }

  apply(entry: Entry): void {
    switch (entry.kind) {
      case "workflow.agent.started":
        return this.#startAgent(entry);
      case "workflow.call.started":
        return void this.#start(entry.callKey, entry.invalidates);
      case "workflow.agent.worktree": {
        const { call, label } = this.#open.get(entry.agentCallKey)!;
        const { worktree } = entry, transcriptId = call.agent!.transcriptId!;
        return void this.#worktrees.push({ worktree, transcriptId, label: label!, attemptIndex: this.attemptIndex });
      }
      case "workflow.agent.spent":
        return void (this.#spent += entry.usage.outputTokens);
      case "workflow.agent.completed":
      case "workflow.agent.failed":
        this.#open.get(entry.agentCallKey)!.call.agent!.report = reportOf(entry);
        return this.#end(entry.agentCallKey, endingOf(entry));
      case "workflow.call.ended":
        return this.#end(entry.callKey, endingOf(entry));
      case "workflow.call.delivered":
        return this.#deliver(entry);
      case "workflow.child.started":
        return this.#history.noteChild(entry.childId, entry.scriptHash);
    }
  }

  /** What the script got, then what it had yet to be given again, then what ended too late, then what never ended. */
  result(): HistoryData {
    const open = [...this.#open.values()];
    const recorded = open.flatMap(({ call, position }) => position === undefined ? [] : [{ ...call, position }]);
    const calls = [
      ...this.#delivered,
      ...[...recorded, ...this.#history.unclaimed].sort((a, b) => a.position - b.position).map(withoutPosition),
      ...[...this.#endedLive].map(({ call }) => call),
      ...open.filter(({ call }) => !call.ending).map(({ call }) => call),
    ];
    const children = Object.fromEntries(this.#history.children);
    return { calls, children, worktrees: this.#worktrees, spent: this.#spent };
  }

  #start(callKey: string, invalidates: Invalidation | undefined): OpenCall {
    const claim = this.#history.claim(callKey);
    const open: OpenCall = { call: { ...claim && withoutPosition(claim), callKey, invalidates } };
    if (claim?.ending) open.position = claim.position;
    this.#open.set(callKey, open);
    return open;
  }

  #startAgent(entry: EntryFields["workflow.agent.started"]): void {
    const { agentCallKey, promptHash, semanticOpts, transcriptId, invalidates, scope, label } = entry;
    const open = this.#start(agentCallKey, invalidates);
    open.call.agent = { ...open.call.agent, hasKey: semanticOpts.key !== undefined, transcriptId };
    open.label = label;
    open.identity = () => scope + agentIdentity(promptHash, semanticOpts);
    if (this.#seenFailures.size) open.follows = this.#seenFailures.get(open.identity());
  }

  #end(callKey: string, ending: Ending): void {
    const open = this.#open.get(callKey)!;
    open.call.ending = ending;
    if (open.position === undefined) this.#endedLive.add(open);
    if (isFailure(ending)) return;
    for (const failed of open.follows ?? []) failed.agent!.isSuperseded = true;
  }

  #deliver({ callKey, spent, invalidates }: EntryFields["workflow.call.delivered"]): void {
    const open = this.#open.get(callKey)!;
    this.#open.delete(callKey);
    this.#endedLive.delete(open);
    const call: PastCall = { callKey, ending: open.call.ending, spent, agent: open.call.agent };
    this.#delivered.push(call);
    if (invalidates) this.#history.invalidate(invalidates);
    const identity = isFailure(call.ending!) && open.identity?.();
    if (identity) this.#seenFailures.set(identity, [...this.#seenFailures.get(identity) ?? [], call]);
  }
}

/** How a run ended, from the last entry of a journal that nobody writes any more. */
export function endStateOf(last: Entry): EndState {
  if (last.kind === "workflow.run.completed") return "completed";
  if (last.kind !== "workflow.run.failed") return "interrupted";
  return last.reason === "workflow_aborted" ? "cancelled" : "failed";
}

/** Reads and checks an attempt's whole journal. */
export function readLegacy(directory: string): Legacy {
  const start = readStart(directory);
  const inherited = start.historyHash ? readValue<HistoryData>(directory, start.historyHash) : NO_HISTORY;
  const fold = new HistoryFold(inherited, start.attemptIndex);
  let last: Entry = start;
  for (last of readJournal(directory)) fold.apply(last);
  const entry = last as Entry;
  const endedByItself = entry.kind === "workflow.run.failed" ? entry.byScript : entry.kind === "workflow.run.completed";
  return { start, endState: endStateOf(last), endedByItself, history: fold.result() };
}
