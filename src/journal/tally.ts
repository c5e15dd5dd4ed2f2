// The part of the fold that counts. It keeps every total current, so that no view has to go through all the agents.
import { preview } from "../base/text.ts";
import { isFailure, isWithdrawn, type Note } from "./entries.ts";
import { allowWith, joinGrants } from "./needs.ts";
import { type AgentCall, type AttemptState, type Census, emptyCensus, type Phase } from "./state.ts";

/** How much of an error a list of failures holds. */
export const ERROR_LENGTH = 400;

function phaseNamed({ phases }: AttemptState, title: string | null): Phase {
  const index = phases.size - Number(phases.has(null));
  if (!phases.has(title)) phases.set(title, { title, index, hasStarted: false, census: emptyCensus() });
  return phases.get(title)!;
}

function censusesOf(attempt: AttemptState, { step }: AgentCall): Census[] {
  return [attempt.census, phaseNamed(attempt, step.agent.phase).census];
}

/** The script has called an agent. */
export function countCalled(attempt: AttemptState, call: AgentCall): void {
  attempt.agents.push(call);
  attempt.queued.add(call);
  for (const census of censusesOf(attempt, call)) census.total++;
}

/** It has left the queue. */
export function countDispatched(attempt: AttemptState, call: AgentCall, at: number): void {
  if (!attempt.queued.delete(call)) return;
  attempt.active.add(call);
  for (const census of censusesOf(attempt, call)) {
    census.active++;
    census.firstAt ??= at;
  }
}

/** It has paid for a response. */
export function countTokens(attempt: AttemptState, call: AgentCall, tokens: number): void {
  for (const census of censusesOf(attempt, call)) census.tokens += tokens;
}

function countShortfall({ shortfall }: AttemptState, { step: { agent, ending, lacks = [] } }: AgentCall): void {
  const { agentId, label, semanticOpts: { readOnly } } = agent;
  // Where the script itself forbids writing, a refusal is what it asked for.
  if (ending!.refusedWrites && !readOnly) {
    const refused = shortfall.refusedWrites ??= { count: 0, agents: [], allowWith: null };
    refused.count += ending!.refusedWrites;
    refused.agents.push(label);
    refused.allowWith = joinGrants([refused.allowWith, allowWith(agent, { need: "write" })]) || null;
    shortfall.partial = true;
  }
  for (const { need, target, reason } of lacks) {
    if (!reason || (need === "write" && readOnly)) continue;
    shortfall.blockedAgents.push({ agentId, label, need, reason, allowWith: allowWith(agent, { need, target }) });
    shortfall.partial = true;
  }
  if (!isFailure(ending!)) return;
  const { reason, message, overBudget = false } = ending;
  const error = preview(message, ERROR_LENGTH);
  shortfall.failedAgentCount = shortfall.failedAgents.push({ agentId, label, reason, error });
  shortfall.budgetExhausted ||= overBudget;
  shortfall.partial = true;
}

/** The script has got its ending. */
export function countDelivered(attempt: AttemptState, call: AgentCall): void {
  const isStopped = isWithdrawn(call.step.ending);
  const hasFailed = isFailure(call.step.ending!) && !isStopped;
  const wasActive = attempt.active.delete(call);
  attempt.queued.delete(call);
  if (hasFailed) attempt.failed.push(call);
  if (call.isReplayed && call.step.isKept) attempt.kept.push(call);
  for (const census of censusesOf(attempt, call)) {
    census[isStopped ? "stopped" : hasFailed ? "failed" : "done"]++;
    if (call.isReplayed && !hasFailed && !isStopped) census.reused++;
    if (wasActive) Object.assign(census, { active: census.active - 1, lastAt: attempt.updatedAt });
  }
  if (!isStopped) countShortfall(attempt, call);
}

/** The script or the run has said something. */
export function takeNote(attempt: AttemptState, note: Note, at: number): void {
  attempt.notes.push({ note, at });
  switch (note.kind) {
    case "phase":
      attempt.phase = note.title;
      return void (phaseNamed(attempt, note.title).hasStarted = true);
    case "plan":
    case "phasePlan":
      return (note.kind === "plan" ? note.phases : [note.plan]).forEach((plan) =>
        phaseNamed(attempt, plan.title).plan = plan
      );
    case "dropped":
      attempt.shortfall.droppedItemCount++;
      return void (attempt.shortfall.partial = true);
    case "limited":
    case "lifted":
      if (note.kind === "limited") attempt.waits.set(note.provider, note.until);
      else attempt.waits.delete(note.provider);
      return void (attempt.waitingUntil = [...attempt.waits.values()].sort()[0] ?? null);
    case "paused":
    case "unpaused":
      return void (attempt.isPaused = note.kind === "paused");
    case "cancel":
      attempt.isCancelling = true;
  }
}
