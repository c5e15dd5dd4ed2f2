// The events that each fact gives. A run reports them as it goes, and `logs` makes the same ones from its journal.
import { totalTokens } from "../backends/backend.ts";
import { pick, sumOf } from "../base/collections.ts";
import { isRetryable } from "../base/errors.ts";
import { PRODUCT } from "../base/product.ts";
import { preview } from "../base/text.ts";
import { type Fact, isFailure, isWithdrawn, type Note, type Success } from "../journal/entries.ts";
import { openQuestions, questionOf } from "../journal/questions.ts";
import {
  type AgentCall,
  type Call,
  endStateOf,
  isAgentCall,
  preservedWorktreesOf,
  type RunState,
} from "../journal/state.ts";
import { ERROR_LENGTH } from "../journal/tally.ts";
import { currentTree } from "../journal/worktrees.ts";
import { commandAfter, progressEvent, recommendation } from "./envelope.ts";
import type {
  AgentRef,
  CommandRef,
  Counts,
  EventFields,
  EventName,
  OpenQuestion,
  PhaseSummary,
  ProgressEvent,
} from "./events.ts";

type Told = { [Name in EventName]: [Name, EventFields[Name]] }[EventName];

/** A result on one short line. */
export function previewOf({ result, resultHash, resultPreview }: Success): string {
  return resultHash
    ? resultPreview ?? "…"
    : preview(typeof result === "string" ? result : JSON.stringify(result ?? null));
}

function countsOf({ attempt: { census }, spent: budgetSpent }: RunState): Counts {
  const { done: completedAgentCount, failed: failedAgentCount, total: knownAgentCount, tokens: runTokens } = census;
  return { completedAgentCount, failedAgentCount, knownAgentCount, runTokens, budgetSpent };
}

/** Not a spread: one that opens an object costs V8 a hidden class each time, which a large run cannot afford. */
function about<Fields extends object>(run: RunState, call: AgentCall, fields: Fields): AgentRef & Fields & Counts {
  const { agentIndex, agentId, label, phase } = call.step.agent;
  return Object.assign({ agentIndex, agentId, label, phase }, fields, countsOf(run));
}

/** Each phase of the newest attempt, in order. */
export function phaseSummaries({ attempt }: RunState): PhaseSummary[] {
  return [...attempt.phases.values()].flatMap(({ title, plan, census: { total, done, failed, tokens } }) => {
    const counts = { agentCount: total, completedAgentCount: done, failedAgentCount: failed, tokens };
    return title === null ? [] : { title, plannedAgentCount: plan?.agents.length ?? 0, ...counts };
  });
}

/** The agents that were reused only because they had acted. */
export function keptAgentsOf({ attempt }: RunState): EventFields["workflow.completed"]["keptAgents"] {
  return attempt.kept.map(({ step: { agent: { agentId, label } } }) => ({ agentId, label }));
}

/** The named worktrees that hold changes, or did until they were discarded. */
export function verdictsOf(run: RunState): EventFields["workflow.completed"]["namedWorktrees"] {
  const verdicts = { kept: [] as string[], discarded: [] as string[], undecided: [] as string[] };
  for (const [name, { verdict = "undecided" as const }] of run.attempt.worktrees) {
    if (verdict === "discarded" || currentTree(run, name) !== null) verdicts[verdict].push(name);
  }
  return verdicts;
}

/** How events name a command. */
export function commandRefOf({ commandNumber, step: { started, place } }: Call): CommandRef {
  const { label, phase, text: command } = started!.command!;
  return { commandNumber: commandNumber!, label, phase, command, worktree: place?.name ?? null };
}

function openQuestionOf({ attempt: { start } }: RunState, call: Call): OpenQuestion {
  const question = questionOf(call);
  return { ...question, answerCommand: `${PRODUCT} answer ${start.runId} ${question.questionId}` };
}

/** The questions that can be answered now. */
export function questionsOf(run: RunState): OpenQuestion[] {
  const canAnswer = !run.attempt.end || endStateOf(run.attempt) === "waiting";
  return canAnswer ? openQuestions(run.attempt).map((call) => openQuestionOf(run, call)) : [];
}

/** The fields of the event that says that an attempt has completed. */
export function completionOf(run: RunState): EventFields["workflow.completed"] {
  const { end, start, census, shortfall, delivered } = run.attempt;
  return {
    ...pick(end as Fact<"workflow.run.completed">, "resultPath", "agentCount", "toolCalls", "durationMs"),
    tokens: census.tokens,
    budget: start.runtime.budget,
    budgetSpent: run.spent,
    cost: run.spend.cost,
    quota: [...run.spend.windows.values()],
    reusedAgentCount: census.reused,
    ...shortfall,
    preservedWorktrees: delivered.flatMap(({ step }) => preservedWorktreesOf(step)),
    keptAgents: keptAgentsOf(run),
    commandCount: run.attempt.commands.length,
    namedWorktrees: verdictsOf(run),
    drift: start.drift,
  };
}

function* beginning({ attempt: { start }, directories }: RunState): Generator<Told> {
  for (const message of start.notices) yield ["workflow.notice", { message }];
  yield ["workflow.started", {
    ...pick(start, "workflowName", "workflowSource", "workflowSourcePath", "scriptHash", "scriptPath"),
    runDirectory: directories[0]!,
    ...pick(start.runtime, "cwd", "model", "reasoningEffort", "dialect", "budget", "grants"),
    ...pick(start, "phases", "resumeCommand", "drift"),
    resumedFrom: start.resumes ? pick(start.resumes, "runId", "endState", "reusableAgentCount") : null,
  }];
}

function agentStarted(run: RunState, call: AgentCall): Told {
  return ["workflow.agent.started", about(run, call, { promptPreview: preview(call.step.agent.prompt) })];
}

function agentEnded(run: RunState, call: AgentCall): Told {
  const [{ step, paid, toolCalls, isReplayed: cached, dispatchedAt }, { attempt }] = [call, run];
  const [ending, preservedWorktrees] = [step.ending!, preservedWorktreesOf(step)];
  const elapsedMs = dispatchedAt === undefined ? 0 : attempt.updatedAt - dispatchedAt;
  const [tokens, worktreePreserved] = [totalTokens(paid), preservedWorktrees.length > 0];
  const fields = about(run, call, { tokens, toolCalls, cached, elapsedMs, worktreePreserved, preservedWorktrees });
  if (isWithdrawn(ending)) return ["workflow.agent.stopped", fields];
  if (isFailure(ending)) return ["workflow.agent.failed", { reason: ending.reason, error: ending.message, ...fields }];
  const { done, total } = (step.agent.phase === null ? attempt : attempt.phases.get(step.agent.phase)!).census;
  const inPhase = { phaseCompletedAgentCount: done, phaseKnownAgentCount: total };
  const answer = { resultPreview: previewOf(ending), repairs: ending.repairs ?? 0 };
  return ["workflow.agent.completed", Object.assign(fields, answer, inPhase)];
}

function noted(run: RunState, note: Note): Told {
  const { phases, phase, start, updatedAt } = run.attempt;
  const phaseFields = (title: string): EventFields["workflow.phase.planned"] => {
    const { index: phaseIndex, plan: { goal = null, agents = [] } = {} } = phases.get(title)!;
    return { phaseIndex, title, goal, plannedAgentCount: agents.length, plannedAgents: agents };
  };
  switch (note.kind) {
    case "log":
    case "notice":
      return [`workflow.${note.kind}`, { message: note.message }];
    case "phase":
      return ["workflow.phase.started", { ...phaseFields(note.title), detail: note.detail ?? null }];
    case "plan": {
      const { mode = null, rationale = null, phases: planPhases } = note;
      return ["workflow.plan.ready", { mode, rationale, phaseCount: planPhases.length, planPhases }];
    }
    case "phasePlan":
      return ["workflow.phase.planned", phaseFields(note.plan.title)];
    case "dropped": {
      const { combinator, index, message } = note;
      return ["workflow.item.dropped", { combinator, index, error: preview(message, ERROR_LENGTH) }];
    }
    case "heartbeat":
      return ["workflow.heartbeat", { elapsedMs: updatedAt - start.at, phase, seq: note.seq, ...countsOf(run) }];
    case "limited":
      return ["workflow.limit.waiting", { until: note.until, error: note.error, provider: note.provider ?? null }];
    case "lifted":
      return ["workflow.limit.lifted", { provider: note.provider ?? null }];
    case "cancel": {
      const fields = { workflowName: start.workflowName, signal: note.signal };
      return [`workflow.cancel.${note.isRepeated ? "already_requested" : "requested"}`, fields];
    }
    default:
      return [`workflow.${note.kind}`, {}];
  }
}

function* ended(run: RunState, end: Fact<"workflow.run.completed" | "workflow.run.failed">): Generator<Told> {
  const { start, shortfall } = run.attempt;
  const { workflowName } = start;
  if (end.kind === "workflow.run.failed") {
    if (end.reason === "workflow_waiting") {
      return yield ["workflow.waiting", { workflowName, questions: questionsOf(run) }];
    }
    const { reason, message: error, retry } = end;
    yield ["workflow.failed", { error, reason, retryable: isRetryable(reason), ...shortfall, cost: run.spend.cost }];
    yield ["workflow.terminal_failure", { workflowName, reason, error, resumeCommand: commandAfter(reason, start) }];
    if (retry) yield ["workflow.retrying", { workflowName, retryIndex: retry.index, retryLimit: retry.limit }];
    return;
  }
  const [completion, phasesSummary] = [completionOf(run), phaseSummaries(run)];
  const totalPlannedAgentCount = sumOf(phasesSummary, ({ plannedAgentCount }) => plannedAgentCount);
  const totalPhaseCount = phasesSummary.length;
  yield ["workflow.completed", completion];
  yield ["workflow.summary.ready", { workflowName, phasesSummary, totalPhaseCount, totalPlannedAgentCount }];
  yield ["workflow.review.recommended", { workflowName, recommendation: recommendation(completion, start) }];
}

function ofOtherStep(run: RunState, { kind }: Fact, call: Call): Told[] {
  const { attempt } = run;
  const { commandNumber, isReplayed: cached, dispatchedAt = attempt.updatedAt, step: { place, ending } } = call;
  if (commandNumber && kind === "workflow.call.dispatched") return [["workflow.command.started", commandRefOf(call)]];
  if (call.questionNumber && kind === "workflow.call.dispatched") {
    return [["workflow.question.asked", openQuestionOf(run, call)]];
  }
  if (kind !== "workflow.call.delivered") return [];
  if (call.questionNumber && !isFailure(ending!)) {
    const answer = { answerPreview: previewOf(ending!), cached };
    return [["workflow.question.answered", { ...pick(questionOf(call), "questionId", "label"), ...answer }]];
  }
  if (place?.action === "keep") return [["workflow.worktree.kept", { worktree: place.name }]];
  if (place?.action === "discard") return [["workflow.worktree.discarded", { worktree: place.name }]];
  const [exitCode, elapsedMs] = [ending!.exitCode ?? null, attempt.updatedAt - dispatchedAt];
  return commandNumber
    ? [["workflow.command.completed", { ...commandRefOf(call), ok: exitCode === 0, exitCode, cached, elapsedMs }]]
    : [];
}

function ofCall(run: RunState, fact: Fact, call: Call | undefined): Told[] {
  if (!call || !isAgentCall(call)) return call ? ofOtherStep(run, fact, call) : [];
  switch (fact.kind) {
    case "workflow.agent.started":
      return fact.isQueued ? [["workflow.agent.queued", about(run, call, {})]] : [];
    case "workflow.call.dispatched":
      return [agentStarted(run, call)];
    case "workflow.agent.activity": {
      const progress = { activity: fact.activity, tokens: totalTokens(call.paid), toolCalls: call.toolCalls };
      return [[fact.kind, about(run, call, progress)]];
    }
    case "workflow.agent.retrying":
      return [[fact.kind, about(run, call, { retryIndex: call.retries, delayMs: fact.delayMs, error: fact.error })]];
    case "workflow.call.delivered":
      return [...call.isReplayed ? [agentStarted(run, call)] : [], agentEnded(run, call)];
    default:
      return [];
  }
}

function told(run: RunState, fact: Fact): Told[] {
  if ("callKey" in fact) return ofCall(run, fact, run.attempt.calls.get(fact.callKey));
  if ("agentCallKey" in fact) return ofCall(run, fact, run.attempt.calls.get(fact.agentCallKey));
  if ("note" in fact) return [noted(run, fact.note)];
  if ("durationMs" in fact) return [...ended(run, fact)];
  return fact.kind === "workflow.run.started" ? [...beginning(run)] : [];
}

/** Turns facts into events, and remembers the last. */
export class Narrator {
  /** The newest event, leaving out the guidance that follows `workflow.completed`. */
  last: ProgressEvent | undefined;

  /** The events of a fact that has just been folded into `run`. */
  readonly hear = (fact: Fact, run: RunState): ProgressEvent[] => {
    const { start, updatedAt } = run.attempt;
    const events = told(run, fact).map(([name, fields]) => progressEvent(name, fields, start, updatedAt));
    this.last = events.at(fact.kind === "workflow.run.completed" ? 0 : -1) ?? this.last;
    return events;
  };
}
