// What a screen that is too small for everything shows.
import { groupedBy } from "../../base/collections.ts";
import { counted } from "../../base/text.ts";
import type { AgentSketch, PhaseSketch, Standing } from "../standing.ts";
import type { Frame } from "./frame.ts";
import { headerRows } from "./header.ts";
import { clip, paint, type Row, span } from "./row.ts";
import { tableRows } from "./table.ts";

/** At most `room` phases: those at work, then those with failures, then those nearest to the current one. */
function choosePhases({ phases, phase: title }: Standing, room: number): PhaseSketch[] {
  if (phases.length <= room) return phases;
  const current = title === null ? 0 : phases.findIndex((phase) => phase.title === title);
  const ranked = phases.map((phase, index) => {
    const urgency = phase.census.active || index === current ? 0 : phase.census.failed ? 1 : 2;
    return { phase, index, rank: urgency * phases.length + Math.abs(index - current) };
  });
  return ranked.sort((a, b) => a.rank - b.rank).slice(0, room).sort((a, b) => a.index - b.index)
    .map(({ phase }) => phase);
}

/** At most `room` agents: running and failed ones, of which neither crowds the other out; the newest done; the next. */
function chooseAgents(agents: AgentSketch[], room: number): AgentSketch[] {
  const groups = groupedBy(
    agents,
    ({ state }) => state === "retrying" ? "running" : state === "reused" || state === "stopped" ? "completed" : state,
  );
  const group = (state: AgentSketch["state"]): AgentSketch[] => groups.get(state as "running") ?? [];
  const failed = group("failed");
  const ranked = [
    failed.slice(0, Math.floor((room + 1) / 3)),
    group("running"),
    failed,
    group("completed"),
    group("queued"),
  ];
  return [...new Set(ranked.flat())].slice(0, Math.max(0, room));
}

/** Wider than this, a row's two ends are too far apart to read as one. */
const WIDEST = 140;
/** Below this height, the blank rows and the hint make way for agents. */
const TALL = 16;

/** The terminal that a view is drawn for. */
export interface Viewport {
  width: number;
  height: number;
  hasColor: boolean;
}

function frameOf(state: Standing, { width }: Viewport, now: number, wasInterrupted = false): Frame {
  const ended = wasInterrupted ? "interrupted" : state.end?.state;
  const ending = ended === "completed" && state.shortfall.partial ? "partial" : ended;
  // The last column stays empty, because erasing the rest of a full row takes its last character too.
  return { state, ending, width: Math.min(width - 1, WIDEST), now: ending ? state.updatedAt : now };
}

function painted(rows: Row[], { width }: Frame, { hasColor }: Viewport): string[] {
  return rows.map((row) => paint(clip(row, width), hasColor));
}

function bodyRows(frame: Frame, room: number): Row[] {
  const { state } = frame;
  if (room <= 0) return [];
  const inner = state.phases.length + state.census.total <= room ? room : Math.max(1, room - 1);
  const phases = choosePhases(state, Math.max(Math.ceil(inner / 3), inner - state.census.total));
  const agents = chooseAgents(
    state.agents.filter(({ phase }) => phases.some(({ title }) => title === phase)),
    inner - phases.length,
  );
  const more = (count: number, noun: string): string[] => count ? [counted(count, `more ${noun}`)] : [];
  const hidden = [
    ...more(state.census.total - agents.length, "agent"),
    ...more(state.phases.length - phases.length, "phase"),
  ];
  return [...tableRows(frame, phases, agents), ...hidden.length ? [[span(`  … ${hidden.join(", ")}`, "dim")]] : []];
}

/** The screen at the time `now`: at most `height` lines, each narrower than `width`. `hint` says how to leave. */
export function renderScreen(state: Standing, viewport: Viewport, now: number, hint: string): string[] {
  const { height } = viewport;
  const frame = frameOf(state, viewport, now);
  const gap: Row[] = height < TALL ? [] : [[]];
  const head = [...headerRows(frame), ...gap];
  const logRoom = Math.floor(height / 8);
  const logs = logRoom ? state.recentLines.slice(-logRoom).map((line) => [span("│ ", "dim"), span(line)]) : [];
  const about = [hint, state.start.runId].filter(Boolean).join(" · ");
  const foot = [...logs.length ? [...gap, ...logs] : [], ...gap.length ? [[], [span(about, "dim")]] : []];
  const body = bodyRows(frame, height - head.length - foot.length);
  return painted([...head, ...body, ...foot].slice(0, height), frame, viewport);
}

/** The run and each of its phases, to stay on the terminal once the screen is gone. */
export function renderSummary(state: Standing, viewport: Viewport, now: number, wasInterrupted = false): string[] {
  const frame = frameOf(state, viewport, now, wasInterrupted);
  const table = tableRows(frame, state.phases, []);
  return painted([[], ...headerRows(frame), ...table.length ? [[], ...table] : [], []], frame, viewport);
}
