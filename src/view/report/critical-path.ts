import type { AgentAccount, RunAccount } from "../stored/account.ts";

/** The time from an agent's call to its ending, or to the end of the record. */
export function waitedMs({ queuedMs, runningMs }: AgentAccount): number {
  return queuedMs + runningMs;
}

/**
 * The chain of agents that set the run's length, first to last: each was called when the one before it ended. It ends
 * with the agent that the script heard from last or, if some never ended, with the newest of those that ran. Reused
 * agents took no time, and are left out.
 */
export function criticalPath({ agents, lastHeard }: RunAccount): AgentAccount[] {
  const unfinished = agents.findLast(({ end, runningMs }) => !end && runningMs > 0);
  const path: AgentAccount[] = [];
  for (let agent = unfinished ?? lastHeard; agent; agent = agent.follows) if (!agent.isReused) path.push(agent);
  return path.reverse();
}
