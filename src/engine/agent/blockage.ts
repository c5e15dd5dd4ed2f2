// When agent after agent says that it lacks the same power, the rest would be paid to say so too.
import type { Lack } from "../../backends/backend.ts";
import { WorkflowError } from "../../base/errors.ts";
import { joinGrants } from "../../journal/needs.ts";
import type { AgentCall, RunState } from "../../journal/state.ts";

const ENOUGH_AGENTS = 3;

/** Stops a run whose agents are blocked. */
export class Blockage extends WorkflowError {
  constructor(readonly need: Lack["need"], message: string) {
    super("workflow_agents_blocked", message);
  }
}

/** Why the run must stop now that this agent has been delivered, if it must. */
export function blockageAfter(
  { attempt, stoppedFor }: RunState,
  { step, isReplayed }: AgentCall,
): Blockage | undefined {
  const { shortfall: { blockedAgents }, census: { done, failed } } = attempt;
  for (const { need, reason } of isReplayed ? [] : step.lacks ?? []) {
    if (!reason || stoppedFor.has(need)) continue;
    const alike = blockedAgents.filter((blocked) => blocked.need === need && blocked.allowWith);
    const count = new Set(alike.map(({ agentId }) => agentId)).size;
    if (count < ENOUGH_AGENTS || count * 2 <= done + failed) continue;
    const flags = joinGrants(alike.map(({ allowWith }) => allowWith));
    return new Blockage(
      need,
      `${count} of ${
        done + failed
      } finished agents could not do their task without ${flags}. Resume with that to run ` +
        `them again, or without it to go on as it is. ${alike[0]!.agentId} said: ${alike[0]!.reason}`,
    );
  }
}
