import { sumOf } from "../../base/collections.ts";
import { counted } from "../../base/text.ts";
import { clockTime, compactCount, countdown } from "../format.ts";
import { type Census, censusOf, censusRow } from "./census.ts";
import { type Frame, spinner } from "./frame.ts";
import { column, type Row, type Span, span, spread } from "./row.ts";
import type { LiveAgent, LivePhase } from "./state.ts";

const AGENT_INDENT = 2;
/** Below this width, rows leave out their tokens. */
const WIDE = 64;

function costColumns({ width }: Frame, tokens: number, elapsedMs: number | undefined): Row {
  const time = (elapsedMs === undefined ? "" : clockTime(elapsedMs)).padStart(7);
  return [span(width < WIDE ? time : `${(tokens ? compactCount(tokens) : "").padStart(5)} ${time}`, "dim")];
}

function elapsedOf(agents: LiveAgent[], now: number): number | undefined {
  let [first, last] = [Infinity, -Infinity];
  for (const { standing, startedAt, endedAt = now } of agents) {
    if (startedAt === undefined || standing.state === "reused") continue;
    [first, last] = [Math.min(first, startedAt), Math.max(last, endedAt)];
  }
  return first === Infinity ? undefined : last - first;
}

function agentLook(frame: Frame, { standing, retries }: LiveAgent): [sign: Span, ...text: Row] {
  const tries = retries ? [span(`${retries} ${retries === 1 ? "retry" : "retries"} `, "yellow")] : [];
  switch (standing.state) {
    case "completed":
      return [span("✓", "green"), ...tries, span(standing.text, "dim")];
    case "reused":
      return [span("✓", "blue"), span("reused ", "blue"), span(standing.text, "dim")];
    case "failed":
      return [span("✗", "red"), ...tries, span(standing.text, "red")];
  }
  if (frame.state.end) return [span("■", "yellow"), span("unfinished", "yellow")];
  if (standing.state === "queued") return [span("·", "dim"), span("queued", "dim")];
  if (standing.state === "running") {
    return [spinner(frame), ...tries, span(standing.text, standing.isPrompt ? "dim" : undefined)];
  }
  const wait = standing.retryAt - frame.now;
  return wait > 0
    ? [span("↻", "yellow"), span(`retry ${retries} in ${countdown(wait)}: `, "yellow"), span(standing.text)]
    : [spinner(frame), span(`retry ${retries} `, "yellow"), span(`after: ${standing.text}`, "dim")];
}

function phaseSign(frame: Frame, phase: LivePhase, { total, active, queued, failed }: Census): Span {
  const { end, currentPhase } = frame.state;
  if (!total && !phase.hasStarted) return span("○", "dim");
  if (end && active + queued) return span("■", "yellow");
  if (!end && active) return spinner(frame);
  if (!end && (queued || (!total && phase === currentPhase))) return span("○", "cyan");
  if (failed) return failed === total ? span("✗", "red") : span("!", "yellow");
  const endedHere = end && phase === currentPhase && end.how !== "completed" && end.how !== "partial";
  return endedHere ? span("■", "yellow") : span("✓", "green");
}

function phaseTitle({ title }: LivePhase): string {
  return title ?? "Agents";
}

/** Each phase, with those of its agents that are `shown` beneath it. */
export function tableRows(frame: Frame, phases: LivePhase[], shown: Set<LiveAgent>): Row[] {
  const { state, width, now } = frame;
  const numberWidth = String(state.agents.size).length;
  const agentName = ({ number, label }: LiveAgent): Row => [
    span(`${String(number).padStart(numberWidth)} `, "dim"),
    span(label),
  ];
  const widest = Math.max(
    ...phases.map((phase) => span(phaseTitle(phase)).width),
    ...[...shown].map(({ label }) => AGENT_INDENT + numberWidth + 1 + span(label).width),
  );
  const nameWidth = Math.min(widest, Math.floor(width * (width < WIDE ? 0.42 : 0.33)));

  const agentRow = (agent: LiveAgent): Row => {
    const [sign, ...text] = agentLook(frame, agent);
    const name = column(agentName(agent), nameWidth - AGENT_INDENT);
    const left = [span(" ".repeat(AGENT_INDENT)), sign, span(" "), ...name, span("  "), ...text];
    return spread(left, costColumns(frame, agent.tokens, elapsedOf([agent], now)), width);
  };
  const phaseRow = (phase: LivePhase): Row => {
    const { agents, plannedAgentCount, detail, hasStarted } = phase;
    const census = censusOf(agents);
    const name = column([span(phaseTitle(phase), census.total || hasStarted ? "bold" : "dim")], nameWidth);
    const text = census.total
      ? [span(`${census.done}/${census.total}  `), ...censusRow(census, !!state.end)]
      : [span(plannedAgentCount ? `${counted(plannedAgentCount, "agent")} planned` : detail ?? "", "dim")];
    const cost = costColumns(frame, sumOf(agents, ({ tokens }) => tokens), elapsedOf(agents, now));
    return spread([phaseSign(frame, phase, census), span(" "), ...name, span("  "), ...text], cost, width);
  };
  return phases.flatMap((phase) => {
    const agents = phase.agents.filter((agent) => shown.has(agent)).sort((a, b) => a.number - b.number);
    return [phaseRow(phase), ...agents.map(agentRow)];
  });
}
