import { counted } from "../../base/text.ts";
import { clockTime, compactCount, countdown } from "../format.ts";
import type { AgentSketch, PhaseSketch } from "../standing.ts";
import { censusRow, queuedIn } from "./census.ts";
import { type Frame, spinner } from "./frame.ts";
import { column, type Row, type Span, span, spread } from "./row.ts";

const AGENT_INDENT = 2;
/** Below this width, rows leave out their tokens. */
const WIDE = 64;

function costColumns({ width, now }: Frame, tokens: number, from: number | undefined, to = now): Row {
  const time = (from === undefined ? "" : clockTime(to - from)).padStart(7);
  return [span(width < WIDE ? time : `${(tokens ? compactCount(tokens) : "").padStart(5)} ${time}`, "dim")];
}

function agentLook(
  frame: Frame,
  { state, text, retries, isPrompt, retryAt = 0 }: AgentSketch,
): [sign: Span, ...text: Row] {
  const tries = retries ? [span(`${retries} ${retries === 1 ? "retry" : "retries"} `, "yellow")] : [];
  switch (state) {
    case "completed":
      return [span("✓", "green"), ...tries, span(text, "dim")];
    case "reused":
      return [span("✓", "blue"), span("reused ", "blue"), span(text, "dim")];
    case "stopped":
      return [span("■", "dim"), span("stopped by the script", "dim")];
    case "failed":
      return [span("✗", "red"), ...tries, span(text, "red")];
  }
  if (frame.ending) return [span("■", "yellow"), span("unfinished", "yellow")];
  if (state === "queued") return [span("·", "dim"), span("queued", "dim")];
  if (state === "running") return [spinner(frame), ...tries, span(text, isPrompt ? "dim" : undefined)];
  return retryAt > frame.now
    ? [span("↻", "yellow"), span(`retry ${retries} in ${countdown(retryAt - frame.now)}: `, "yellow"), span(text)]
    : [spinner(frame), span(`retry ${retries} `, "yellow"), span(`after: ${text}`, "dim")];
}

function phaseSign(frame: Frame, { title, hasStarted, census }: PhaseSketch): Span {
  const { ending, state } = frame;
  const [{ total, active, failed }, queued] = [census, queuedIn(census)];
  const isCurrent = title !== null && title === state.phase;
  if (!total && !hasStarted) return span("○", "dim");
  if (ending && active + queued) return span("■", "yellow");
  if (!ending && active) return spinner(frame);
  if (!ending && (queued || (!total && isCurrent))) return span("○", "cyan");
  if (failed) return failed === total ? span("✗", "red") : span("!", "yellow");
  const endedHere = ending && isCurrent && ending !== "completed" && ending !== "partial";
  return endedHere ? span("■", "yellow") : span("✓", "green");
}

function phaseTitle({ title }: PhaseSketch): string {
  return title ?? "Agents";
}

/** Each phase, with those of its agents that are `shown` beneath it. */
export function tableRows(frame: Frame, phases: PhaseSketch[], shown: AgentSketch[]): Row[] {
  const { state, width } = frame;
  const numberWidth = String(state.census.total).length;
  const agentName = ({ number, label }: AgentSketch): Row => [
    span(`${String(number).padStart(numberWidth)} `, "dim"),
    span(label),
  ];
  const widest = Math.max(
    ...phases.map((phase) => span(phaseTitle(phase)).width),
    ...shown.map(({ label }) => AGENT_INDENT + numberWidth + 1 + span(label).width),
  );
  const nameWidth = Math.min(widest, Math.floor(width * (width < WIDE ? 0.42 : 0.33)));

  const agentRow = (agent: AgentSketch): Row => {
    const [sign, ...text] = agentLook(frame, agent);
    const name = column(agentName(agent), nameWidth - AGENT_INDENT);
    const left = [span(" ".repeat(AGENT_INDENT)), sign, span(" "), ...name, span("  "), ...text];
    return spread(left, costColumns(frame, agent.tokens, agent.startedAt, agent.endedAt), width);
  };
  const phaseRow = (phase: PhaseSketch): Row => {
    const { census, plannedAgentCount, detail, hasStarted } = phase;
    const name = column([span(phaseTitle(phase), census.total || hasStarted ? "bold" : "dim")], nameWidth);
    const text = census.total
      ? [span(`${census.done}/${census.total}  `), ...censusRow(census, !!frame.ending)]
      : [span(plannedAgentCount ? `${counted(plannedAgentCount, "agent")} planned` : detail ?? "", "dim")];
    const cost = costColumns(frame, census.tokens, census.firstAt, census.active ? undefined : census.lastAt);
    return spread([phaseSign(frame, phase), span(" "), ...name, span("  "), ...text], cost, width);
  };
  return phases.flatMap((phase) => {
    const agents = shown.filter((agent) => agent.phase === phase.title).sort((a, b) => a.number - b.number);
    return [phaseRow(phase), ...agents.map(agentRow)];
  });
}
