import type { EndState } from "../../journal/terms.ts";
import type { Standing } from "../standing.ts";
import { type Span, span } from "./row.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

/** How long the spinner shows each of its positions. */
export const FRAME_MS = 125;

/** How a run ended. */
export type RunEnding = EndState | "partial";

/** What every part of one frame is drawn from. */
export interface Frame {
  state: Standing;
  /** Set once the run is over. */
  ending: RunEnding | undefined;
  width: number;
  /** Stands still once the run is over. */
  now: number;
}

/** The sign of something at work. */
export function spinner({ now }: Frame): Span {
  return span(SPINNER[Math.floor(now / FRAME_MS) % SPINNER.length]!, "cyan");
}
