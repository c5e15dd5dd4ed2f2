// A job of version 1 told how it stood through its events alone, and may have outlived its run. So its progress log is
// turned back into facts. That also serves for any job whose journal is not there.
import * as v from "valibot";
import { NO_USAGE } from "../../backends/backend.ts";
import { parseObject } from "../../base/json.ts";
import { readLines } from "../../base/lines.ts";
import { TEXT, TIME } from "../../base/stored-file.ts";
import { type Fact, factFault, SHORTFALL } from "../entries.ts";
import { begin, fold, OutOfOrder } from "../fold.ts";
import { RunState } from "../state.ts";
import type { PreservedWorktree } from "../terms.ts";

const EVENT = v.looseObject({ event: TEXT, at: TIME });
const MOST_AGENTS = 100_000;

/** An event as it was stored. What is taken from it is checked once it stands in a fact. */
export type StoredEvent = v.InferOutput<typeof EVENT>;

/** The events in a file. */
export function* storedEvents(path: string): Generator<StoredEvent> {
  for (const { text } of readLines(path)) {
    const event = parseObject(text);
    if (v.is(EVENT, event)) yield event;
  }
}

/** The note that an event stands for, if any. */
export function noteOfEvent(event: StoredEvent): Fact | undefined {
  const { message, title, detail, planPhases: phases, plannedAgents: agents, error, until, signal, seq } = event;
  const note = new Map<string, object>([
    ["log", { kind: "log", message }],
    ["notice", { kind: "notice", message }],
    ["phase.started", { kind: "phase", title, detail }],
    ["plan.ready", { kind: "plan", phases }],
    ["phase.planned", { kind: "phasePlan", plan: { title, agents } }],
    ["item.dropped", { kind: "dropped", combinator: event.combinator, index: event.index, message: error }],
    ["heartbeat", { kind: "heartbeat", seq }],
    ["limit.waiting", { kind: "limited", until, error }],
    ["limit.lifted", { kind: "lifted" }],
    ["paused", { kind: "paused" }],
    ["unpaused", { kind: "unpaused" }],
    ["cancel.requested", { kind: "cancel", signal, isRepeated: false }],
  ]).get(event.event.slice("workflow.".length));
  return note && { kind: "workflow.note", note } as Fact;
}

function startOf(event: StoredEvent, launchRunId: unknown): object {
  const { runId, workflowName, workflowSource, workflowSourcePath, scriptPath, scriptHash, phases } = event;
  const { cwd, model, reasoningEffort, dialect, budget, grants, resumeCommand, drift } = event;
  const unrecorded = {
    maxAgents: 0,
    refPolicy: "strict",
    evidenceScope: "default",
    builtin: null,
    workspaceFingerprint: null,
  };
  return {
    kind: "workflow.run.started",
    ...{ firstRunId: runId, launchRunId: launchRunId ?? runId, attemptIndex: 0, sourceHash: "", notices: [] },
    ...{ workflowName, workflowSource, workflowSourcePath, scriptPath, scriptHash, phases, resumeCommand, drift },
    runtime: { cwd, model, reasoningEffort, dialect, budget, grants, ...unrecorded },
  };
}

/** An agent that no event has named yet has been called all the same, if a count or a later agent shows it. */
function* calls(run: RunState, count: number, named: Map<unknown, StoredEvent>): Generator<object> {
  for (let agentIndex = run.attempt.agents.length; agentIndex < Math.min(count, MOST_AGENTS); agentIndex++) {
    const agentId = `agent_${agentIndex + 1}`;
    const { label = agentId, phase = null, promptPreview: prompt = "" } = named.get(agentId) ?? {} as StoredEvent;
    const capabilities = { write: "none", network: false, webSearch: false, mcpServers: [] };
    yield {
      kind: "workflow.agent.started",
      ...{ agentIndex, agentId, label, phase, prompt, agentCallKey: keyOf(agentIndex), previousAgentCallKey: null },
      ...{ scope: "", occurrence: 0, promptBounded: false, promptHash: "", transcriptId: "" },
      semanticOpts: { model: "", effort: "", capabilities },
    };
  }
}

function keyOf(agentIndex: unknown): string {
  return Number(agentIndex).toString(16).padStart(12, "0");
}

function* agentFacts(run: RunState, event: StoredEvent): Generator<object> {
  const { agentIndex, tokens, activity, delayMs, error, reason, resultPreview: result } = event;
  const [callKey, agentCallKey] = [keyOf(agentIndex), keyOf(agentIndex)];
  const call = run.attempt.calls.get(callKey);
  const usage = { ...NO_USAGE, inputTokens: Number(tokens) - (call?.paid.inputTokens ?? 0) };
  if (usage.inputTokens > 0) yield { kind: "workflow.agent.spent", agentCallKey, usage };
  if (event.event === "workflow.agent.started") yield { kind: "workflow.call.dispatched", callKey };
  if (event.event === "workflow.agent.activity") yield { kind: event.event, agentCallKey, source: "other", activity };
  if (event.event === "workflow.agent.retrying") yield { kind: event.event, agentCallKey, delayMs, error };
  if (!call || (event.event !== "workflow.agent.completed" && event.event !== "workflow.agent.failed")) return;
  const ending = event.event === "workflow.agent.failed" ? { reason, message: error } : { result };
  const report = { usage: NO_USAGE, toolCalls: 0, repairs: 0, refusedWrites: 0 };
  yield { kind: event.event, agentCallKey, ...report, ...ending };
  if (event.cached && call.step.ending) call.stage = "open";
  const [kept] = Array.isArray(event.preservedWorktrees) ? event.preservedWorktrees as PreservedWorktree[] : [];
  const worktree = { path: kept?.path ?? "", agentCwd: "", repository: "", gitDirectory: "", base: "" };
  call.step.worktree = kept && { worktree, label: "", attemptIndex: kept.attemptIndex, fate: kept.reason };
  yield { kind: "workflow.call.delivered", callKey, spent: 0 };
}

function* factsOf(run: RunState, event: StoredEvent, named: Map<unknown, StoredEvent>): Generator<object> {
  const { attempt } = run;
  const { success, output } = v.safeParse(SHORTFALL, event);
  const end = { durationMs: event.durationMs ?? 0, shortfall: success ? output : undefined };
  yield* calls(run, Math.max(Number(event.knownAgentCount ?? 0), Number(event.agentIndex ?? -1) + 1), named);
  if (event.event === "workflow.terminal_failure") attempt.updatedAt = Date.parse(event.at);
  if ("agentIndex" in event) yield* agentFacts(run, event);
  if (typeof event.budgetSpent === "number") run.spent = event.budgetSpent;
  if (typeof event.runTokens === "number") attempt.census.tokens = event.runTokens;
  if (event.event === "workflow.completed") {
    const { resultPath, agentCount, toolCalls } = event;
    yield { kind: "workflow.run.completed", resultPath, agentCount, toolCalls, usage: NO_USAGE, ...end };
  } else if (event.event === "workflow.failed") {
    yield { kind: "workflow.run.failed", reason: event.reason, message: event.error, byScript: false, ...end };
  } else if (event.event === "workflow.retrying" && attempt.end?.kind === "workflow.run.failed") {
    attempt.end.retry = { index: Number(event.retryIndex), limit: Number(event.retryLimit) };
  } else yield noteOfEvent(event) ?? {};
}

/** What the events of a job add up to; undefined before its run has started. Malformed ones are passed over. */
export function runOfEvents(path: string, onFact?: (fact: Fact, run: RunState) => void): RunState | undefined {
  const run = new RunState();
  const events = [...storedEvents(path)];
  let named = new Map<unknown, StoredEvent>();
  for (const event of events) {
    const at = Date.parse(event.at);
    const start = event.event === "workflow.started" &&
      startOf(event, run.launch?.runIds[0]) as Fact<"workflow.run.started">;
    if (start && !factFault(start) && typeof event.runDirectory === "string") {
      named = new Map(
        events.filter((one) => one.runId === event.runId && "label" in one).reverse().map((one) => [one.agentId, one]),
      );
      run.steps.clear();
      run.directories.unshift(event.runDirectory);
      begin(run, { ...start, version: 1, runId: start.firstRunId, taskId: String(event.taskId), at });
      onFact?.(run.attempt.start, run);
    } else if (run.directories.length) {
      try {
        for (const fact of factsOf(run, event, named) as Generator<Fact>) {
          if (factFault(fact)) break;
          fold(run, fact, at);
          onFact?.(fact, run);
        }
      } catch (error) {
        if (!(error instanceof OutOfOrder)) throw error;
      }
    }
  }
  return run.directories.length ? run : undefined;
}
