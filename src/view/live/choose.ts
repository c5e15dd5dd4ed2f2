// What a screen that is too small for everything shows.
import { groupedBy } from "../../base/collections.ts";
import type { LiveAgent, LivePhase, LiveState } from "./state.ts";

function isActive({ standing: { state } }: LiveAgent): boolean {
  return state === "running" || state === "retrying";
}

/** At most `room` phases: those at work, then those with failures, then those nearest to the current one. */
export function choosePhases({ phases, currentPhase }: LiveState, room: number): LivePhase[] {
  const all = [...phases.values()];
  if (all.length <= room) return all;
  const current = currentPhase ? all.indexOf(currentPhase) : 0;
  const ranked = all.map((phase, index) => {
    const hasFailure = phase.agents.some(({ standing }) => standing.state === "failed");
    const urgency = phase.agents.some(isActive) || index === current ? 0 : hasFailure ? 1 : 2;
    return { phase, index, rank: urgency * all.length + Math.abs(index - current) };
  });
  return ranked.sort((a, b) => a.rank - b.rank).slice(0, room).sort((a, b) => a.index - b.index)
    .map(({ phase }) => phase);
}

/** At most `room` agents: running and failed ones, of which neither crowds the other out; the newest done; the next. */
export function chooseAgents(agents: LiveAgent[], room: number): Set<LiveAgent> {
  const groups = groupedBy(agents, (agent) => {
    const { state } = agent.standing;
    return isActive(agent) ? "active" : state === "failed" || state === "queued" ? state : "done";
  });
  const newest = (group: "failed" | "done"): LiveAgent[] =>
    (groups.get(group) ?? []).sort((a, b) => b.endedAt! - a.endedAt!);
  const failed = newest("failed");
  const ranked = [
    ...failed.slice(0, Math.floor((room + 1) / 3)),
    ...groups.get("active") ?? [],
    ...failed,
    ...newest("done"),
    ...groups.get("queued") ?? [],
  ];
  return new Set([...new Set(ranked)].slice(0, Math.max(0, room)));
}
