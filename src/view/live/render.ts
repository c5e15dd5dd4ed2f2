import { counted } from "../../base/text.ts";
import { chooseAgents, choosePhases } from "./choose.ts";
import type { Frame } from "./frame.ts";
import { headerRows } from "./header.ts";
import { clip, paint, type Row, span } from "./row.ts";
import type { LiveState } from "./state.ts";
import { tableRows } from "./table.ts";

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

function frameOf(state: LiveState, { width }: Viewport, now: number): Frame {
  // The last column stays empty, because erasing the rest of a full row takes its last character too.
  return { state, width: Math.min(width - 1, WIDEST), now: state.end?.at ?? now };
}

function painted(rows: Row[], { width }: Frame, { hasColor }: Viewport): string[] {
  return rows.map((row) => paint(clip(row, width), hasColor));
}

function bodyRows(frame: Frame, room: number): Row[] {
  const { state } = frame;
  if (room <= 0) return [];
  const inner = state.phases.size + state.agents.size <= room ? room : Math.max(1, room - 1);
  const phases = choosePhases(state, Math.max(Math.ceil(inner / 3), inner - state.agents.size));
  const agents = chooseAgents(phases.flatMap((phase) => phase.agents), inner - phases.length);
  const more = (count: number, noun: string): string[] => count ? [counted(count, `more ${noun}`)] : [];
  const hidden = [
    ...more(state.agents.size - agents.size, "agent"),
    ...more(state.phases.size - phases.length, "phase"),
  ];
  return [...tableRows(frame, phases, agents), ...hidden.length ? [[span(`  … ${hidden.join(", ")}`, "dim")]] : []];
}

/** The screen at the time `now`: at most `height` lines, each narrower than `width`. `hint` says how to leave. */
export function renderScreen(state: LiveState, viewport: Viewport, now: number, hint: string): string[] {
  const { height } = viewport;
  const frame = frameOf(state, viewport, now);
  const gap: Row[] = height < TALL ? [] : [[]];
  const head = [...headerRows(frame), ...gap];
  const logRoom = Math.floor(height / 8);
  const logs = logRoom ? state.recentLines.slice(-logRoom).map((line) => [span("│ ", "dim"), span(line)]) : [];
  const about = [hint, state.started?.runId].filter(Boolean).join(" · ");
  const foot = [...logs.length ? [...gap, ...logs] : [], ...gap.length ? [[], [span(about, "dim")]] : []];
  const body = bodyRows(frame, height - head.length - foot.length);
  return painted([...head, ...body, ...foot].slice(0, height), frame, viewport);
}

/** The run and each of its phases, to stay on the terminal once the screen is gone. */
export function renderSummary(state: LiveState, viewport: Viewport, now: number): string[] {
  const frame = frameOf(state, viewport, now);
  const table = tableRows(frame, [...state.phases.values()], new Set());
  return painted([[], ...headerRows(frame), ...table.length ? [[], ...table] : [], []], frame, viewport);
}
