import { NO_USAGE, type TokenUsage, totalTokens } from "../backends/backend.ts";
import { preview } from "../base/text.ts";
import { type Ending, isFailure, type PreservedWorktree } from "../journal/entries.ts";
import type { CallOutcome, PhasePlan, ScriptNote } from "../script/host.ts";
import type { ScriptMeta } from "../script/script.ts";
import type { Counts, Emit, EventFields, PhaseSummary, Shortfall } from "../view/events.ts";
import type { Agent } from "./agent.ts";
import type { Budget } from "./budget.ts";

const ERROR_LENGTH = 400;

/** The shortfall of a run in which nothing has gone undone. */
export const NO_SHORTFALL: Shortfall = {
  partial: false,
  failedAgentCount: 0,
  failedAgents: [],
  droppedItemCount: 0,
  refusedWrites: null,
  budgetExhausted: false,
};

interface Phase extends PhaseSummary {
  index: number;
  plan?: PhasePlan;
}

function resultPreview(json: string): string {
  // Parsing only a string's start keeps the cost of a huge answer flat.
  const start = /^"(?:[^"\\]|\\u....|\\[^u]){0,700}/.exec(json)?.[0];
  return preview(start === undefined ? json : JSON.parse(`${start}"`) as string);
}

/** Counts what happens in an attempt, and reports it as events. */
export class Tally {
  usage: TokenUsage = NO_USAGE;
  toolCalls = 0;
  reusedAgentCount = 0;
  /** The phase that began last. */
  phase: string | null = null;
  readonly preservedWorktrees: PreservedWorktree[] = [];
  #known = 0;
  #completed = 0;
  #droppedItemCount = 0;
  #budgetExhausted = false;
  #refusedWrites: Shortfall["refusedWrites"] = null;
  readonly #failedAgents: Shortfall["failedAgents"] = [];
  readonly #phases = new Map<string, Phase>();

  constructor(readonly emit: Emit, private readonly budget: Budget) {}

  /** The totals so far. */
  get counts(): Counts {
    return {
      completedAgentCount: this.#completed,
      failedAgentCount: this.#failedAgents.length,
      knownAgentCount: this.#known,
      runTokens: totalTokens(this.usage),
      budgetSpent: this.budget.spent,
    };
  }

  /** What has gone undone so far. */
  get shortfall(): Shortfall {
    const failedAgentCount = this.#failedAgents.length;
    return {
      partial: failedAgentCount > 0 || this.#droppedItemCount > 0 || this.#refusedWrites !== null,
      failedAgentCount,
      failedAgents: this.#failedAgents,
      droppedItemCount: this.#droppedItemCount,
      refusedWrites: this.#refusedWrites,
      budgetExhausted: this.#budgetExhausted,
    };
  }

  /** Each phase so far, in order. */
  get phases(): PhaseSummary[] {
    return [...this.#phases.values()].map(({ index: _index, plan: _plan, ...summary }) => summary);
  }

  /** Tells the user something. */
  notice(message: string): void {
    this.emit("workflow.notice", { message });
  }

  /** Reports what a script says. */
  note(note: ScriptNote, meta: ScriptMeta): void {
    switch (note.kind) {
      case "log":
        return this.emit("workflow.log", { message: note.message });
      case "phase": {
        const { title } = note;
        const detail = meta.phases.find((declared) => declared.title === title)?.detail ?? null;
        this.phase = title;
        return this.emit("workflow.phase.started", { ...this.#phaseFields(title), detail });
      }
      case "plan": {
        const { mode = null, rationale = null, phases } = note;
        for (const plan of phases) this.#plan(plan);
        return this.emit("workflow.plan.ready", { mode, rationale, phaseCount: phases.length, planPhases: phases });
      }
      case "phasePlan":
        this.#plan(note.plan);
        return this.emit("workflow.phase.planned", this.#phaseFields(note.plan.title));
      case "dropped": {
        const { combinator, index, message } = note;
        this.#droppedItemCount++;
        return this.emit("workflow.item.dropped", { combinator, index, error: preview(message, ERROR_LENGTH) });
      }
    }
  }

  /** The script has called an agent. */
  agentCalled({ ref: { phase } }: Agent): void {
    this.#known++;
    if (phase !== null) this.#phaseNamed(phase).agentCount++;
  }

  /** It has to wait for a slot. */
  agentQueued({ ref }: Agent): void {
    this.emit("workflow.agent.queued", { ...ref, ...this.counts });
  }

  /** It has left the queue, or is being replayed. */
  agentStarted({ ref, prompt }: Agent): void {
    this.emit("workflow.agent.started", { ...ref, promptPreview: preview(prompt), ...this.counts });
  }

  /** It has begun a tool call or a repair. */
  agentActive({ ref, report: { usage, toolCalls } }: Agent, activity: string): void {
    this.emit("workflow.agent.activity", { ...ref, activity, tokens: totalTokens(usage), toolCalls, ...this.counts });
  }

  /** The script is getting its ending. */
  agentEnded(agent: Agent, ending: Ending, outcome: CallOutcome, cached: boolean): void {
    const { ref, report: { usage, toolCalls, repairs, preservedWorktrees }, dispatchedAt } = agent;
    const phase = ref.phase === null ? undefined : this.#phaseNamed(ref.phase);
    const fields = {
      ...ref,
      tokens: cached ? 0 : totalTokens(usage),
      toolCalls: cached ? 0 : toolCalls,
      cached,
      elapsedMs: dispatchedAt === undefined ? 0 : Date.now() - dispatchedAt,
      worktreePreserved: preservedWorktrees.length > 0,
      preservedWorktrees,
    };
    this.preservedWorktrees.push(...preservedWorktrees);
    this.#noteRefusedWrites(agent);
    if (phase) {
      phase.tokens += fields.tokens;
      phase[isFailure(ending) ? "failedAgentCount" : "completedAgentCount"]++;
    }

    if (isFailure(ending)) {
      const { reason, message } = ending;
      this.#budgetExhausted ||= ending.overBudget === true;
      this.#failedAgents.push({
        agentId: ref.agentId,
        label: ref.label,
        reason,
        error: preview(message, ERROR_LENGTH),
      });
      return this.emit("workflow.agent.failed", { ...fields, reason, error: message, ...this.counts });
    }
    this.#completed++;
    if (cached) this.reusedAgentCount++;
    this.emit("workflow.agent.completed", {
      ...fields,
      resultPreview: resultPreview((outcome as { json: string }).json),
      repairs,
      phaseCompletedAgentCount: phase?.completedAgentCount ?? this.#completed,
      phaseKnownAgentCount: phase?.agentCount ?? this.#known,
      ...this.counts,
    });
  }

  #noteRefusedWrites({ ref, report, profile: { writeFlag } }: Agent): void {
    if (!report.refusedWrites) return;
    const refused = this.#refusedWrites ??= { count: 0, agents: [], allowWith: null };
    refused.count += report.refusedWrites;
    refused.agents.push(ref.label);
    // `workspace` also allows what `enabled` does.
    if (writeFlag && !refused.allowWith?.endsWith("workspace")) refused.allowWith = writeFlag;
  }

  #phaseNamed(title: string): Phase {
    const phase = this.#phases.get(title) ?? {
      index: this.#phases.size,
      title,
      plannedAgentCount: 0,
      agentCount: 0,
      completedAgentCount: 0,
      failedAgentCount: 0,
      tokens: 0,
    };
    this.#phases.set(title, phase);
    return phase;
  }

  #plan(plan: PhasePlan): void {
    Object.assign(this.#phaseNamed(plan.title), { plan, plannedAgentCount: plan.agents.length });
  }

  #phaseFields(title: string): EventFields["workflow.phase.planned"] {
    const { index, plan, plannedAgentCount } = this.#phaseNamed(title);
    return { phaseIndex: index, title, goal: plan?.goal ?? null, plannedAgentCount, plannedAgents: plan?.agents ?? [] };
  }
}
