// An attempt as version 1 stored it, in today's terms. It stood alone: it began with a copy of all that it inherited,
// journaled each replayed ending again, kept the script's log in `notes.jsonl`, and named its successor in a file.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Worktree } from "../../workspace/worktree/record.ts";
import { type Fact, factFault, isFailure, type Runtime, SHORTFALL } from "../entries.ts";
import { addToDigest, digestOf } from "../identity.ts";
import { RUN_ID, siblingOf } from "../layout.ts";
import type { RunState, RunWorktree, Step } from "../state.ts";
import type { PreservedWorktree } from "../terms.ts";
import { storedResult, storedText } from "../values.ts";
import { noteOfEvent, type StoredEvent, storedEvents } from "./events.ts";

/** The cap on agents, which nobody could change. */
export const MAX_AGENTS = 1000;

type Invalidates = "all" | "unkeyed" | undefined;
type Report = { toolCalls: number; preservedWorktrees: PreservedWorktree[] };

interface History {
  calls: {
    callKey: string;
    ending?: Step["ending"];
    spent?: number;
    invalidates?: Invalidates;
    predatesEdit?: true;
    agent?: { hasKey: boolean; transcriptId?: string; report?: Report; isSuperseded?: true };
  }[];
  children: Record<string, string>;
  worktrees: { worktree: Worktree; transcriptId: string; label: string; attemptIndex: number }[];
  spent: number;
}

/** The fields that changed their meaning or went. The reader checks all others, once they stand in a fact. */
interface OldFields extends Partial<Report> {
  kind?: unknown;
  runtime?: Runtime;
  resumedFromRunId?: string;
  historyHash?: string;
  callKey?: string;
  agentCallKey?: string;
  invalidates?: Invalidates;
  cached?: boolean;
}

/** The notes of each run that is being read, less those that it has taken. */
const untakenNotes = new WeakMap<RunState, StoredEvent[]>();

function notesIn(directory: string): Generator<StoredEvent> {
  return storedEvents(join(directory, "notes.jsonl"));
}

/** The last attempt that descends from this one by `successor` files. A deleted one moved the claim to `successor+`. */
export function lastOfVersion1(directory: string, name = "successor"): string {
  if (!existsSync(join(directory, name))) return directory;
  const runId = readFileSync(join(directory, name), "utf8").trim();
  const successor = siblingOf(directory, runId);
  return RUN_ID.test(runId) && existsSync(successor)
    ? lastOfVersion1(successor)
    : lastOfVersion1(directory, `${name}+`);
}

/** The fields of its first entry. */
export function startOfVersion1(directory: string, runId: string, old: OldFields): object {
  const { resumedFromRunId, historyHash: _, runtime, ...fields } = old;
  const [first] = notesIn(directory);
  const decisions = { isEdit: false, retried: [], restarted: [] };
  const resumedFrom = { runId: resumedFromRunId, endState: "interrupted", reusableAgentCount: 0 };
  const bare = {
    ...fields,
    firstRunId: runId,
    launchRunId: runId,
    runtime: { ...runtime, maxAgents: MAX_AGENTS },
    resumes: resumedFromRunId && { ...resumedFrom, ...decisions },
    phases: [],
    resumeCommand: `ultracode-for-codex run --accept-llm-guide=v1 --resume-from-run-id ${runId}`,
    drift: null,
    notices: [],
  };
  const { phases, resumeCommand, drift, resumedFrom: noted } = first ?? {} as StoredEvent;
  const whole = {
    ...bare,
    phases,
    resumeCommand,
    drift,
    resumes: resumedFromRunId && { ...noted as object, ...decisions },
  };
  return factFault(whole) ? bare : whole;
}

/** Only a tool call can have had an effect, and an unfinished agent may have made one. */
function mayHaveActed({ grants }: Runtime, { worktree }: Step, report: Partial<Report> | undefined): boolean {
  const reachesOut = grants.agentNetwork === "enabled" || grants.agentMcp.length > 0;
  const canWrite = worktree ? (worktree.fate ?? "changed") === "changed" : grants.agentFileWrite === "workspace";
  return report?.toolCalls !== 0 && (reachesOut || canWrite);
}

function fateIn({ preservedWorktrees }: Partial<Report>): RunWorktree["fate"] {
  return preservedWorktrees?.[0]?.reason ?? "removed";
}

function takeInvalidation(step: Step, invalidates: Invalidates): void {
  Object.assign(step, { voidsChecks: invalidates === "all", voidsUnkeyed: invalidates === "unkeyed" });
}

/** A timer was told from a context only by its result, which listed the calls that it overtook. */
function tellTimerFromContext(run: RunState, step: Step): void {
  const result = step.ending && !isFailure(step.ending) ? storedResult(run, step.ending) : undefined;
  if (!Array.isArray(result)) return void Object.assign(step, { kind: "workspaceContext", isWork: true });
  const digest = result.map((key) => digestOf(String(key))).reduce(addToDigest, 0);
  const overtook = { digest, attemptIndex: step.overtook?.attemptIndex ?? 0 };
  Object.assign(step, { kind: "timer", isWork: false, overtook });
}

/** Fills an empty run with the history that the attempt began with. */
export function inheritFromVersion1(run: RunState, directory: string, { historyHash, runtime }: OldFields): void {
  untakenNotes.set(run, [...notesIn(directory)].reverse());
  if (!historyHash) return;
  const history: History = JSON.parse(storedText(run, historyHash));
  const worktrees = new Map(history.worktrees.map(({ transcriptId, ...made }) => [transcriptId, made as RunWorktree]));
  run.worktrees.push(...worktrees.values());
  run.spent = history.spent;
  for (const [childId, scriptHash] of Object.entries(history.children)) run.children.set(childId, scriptHash);
  for (const { callKey: key, ending, spent, invalidates, predatesEdit, agent } of history.calls) {
    const { report, ...known } = agent ?? { hasKey: false };
    const step = run.addStep({
      key,
      kind: "agent",
      isWork: true,
      hasWork: true,
      since: 0,
      spent,
      predatesEdit,
      ...known,
    });
    step.ending = ending && { ...report, ...ending };
    step.worktree = worktrees.get(step.transcriptId!);
    if (step.worktree && report) step.worktree.fate = fateIn(report);
    if (agent) step.hasActed = mayHaveActed(runtime!, step, report);
    else tellTimerFromContext(run, step);
    takeInvalidation(step, invalidates);
  }
}

/** The notes that came before an entry recorded at `at`, each with its own time. */
export function* notesOfVersion1(run: RunState, { kind }: OldFields, at: number): Generator<[Fact, number]> {
  const notes = untakenNotes.get(run)!;
  const until = /^workflow\.run\./.test(String(kind)) ? Infinity : at;
  const isEnd = ({ event }: StoredEvent): boolean => event === "workflow.completed" || event === "workflow.failed";
  while (notes.length && !isEnd(notes.at(-1)!) && Date.parse(notes.at(-1)!.at) <= until) {
    const event = notes.pop()!;
    const fact = noteOfEvent(event);
    if (fact && !factFault(fact)) yield [fact, Date.parse(event.at)];
  }
}

/** The facts that a later entry stands for. Each must be folded before the next is asked for. */
export function* factsOfVersion1(run: RunState, old: OldFields): Generator<Fact> {
  const { invalidates, cached, preservedWorktrees: _, ...fields } = old;
  const callKey = (old.callKey ?? old.agentCallKey)!;
  const step = (): Step => run.steps.get(callKey)!;
  switch (old.kind) {
    case "workflow.agent.started":
    case "workflow.call.started":
      yield (old.callKey ? { ...fields, stepKind: "timer", isWork: false } : fields) as Fact;
      return takeInvalidation(step(), invalidates);
    case "workflow.agent.dispatched":
      yield { kind: "workflow.call.dispatched", callKey };
      return void (step().hasActed = mayHaveActed(run.attempt.start.runtime, step(), undefined));
    case "workflow.agent.completed":
    case "workflow.agent.failed": {
      if (cached) return;
      yield fields as Fact;
      yield { kind: "workflow.call.settled", callKey, worktreeFate: step().worktree && fateIn(old) };
      run.attempt.calls.get(callKey)!.toolCalls = old.toolCalls!;
      return void (step().hasActed = mayHaveActed(run.attempt.start.runtime, step(), old));
    }
    case "workflow.call.ended":
      return yield { ...fields, kind: "reason" in old ? "workflow.call.failed" : "workflow.call.completed" } as Fact;
    case "workflow.call.delivered":
      yield { ...fields, invalidates: invalidates && [invalidates] } as Fact;
      return step().agent ? undefined : tellTimerFromContext(run, step());
    case "workflow.run.completed":
    case "workflow.run.failed": {
      const { success, output } = v.safeParse(SHORTFALL, untakenNotes.get(run)!.at(-1));
      return yield { ...fields, shortfall: success ? output : undefined } as Fact;
    }
    default:
      yield fields as Fact;
  }
}
