import { type Span, span } from "./row.ts";
import type { LiveState } from "./state.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

/** How long the spinner shows each of its positions. */
export const FRAME_MS = 125;

/** What every part of one frame is drawn from. */
export interface Frame {
  state: LiveState;
  width: number;
  /** Stands still once the run is over. */
  now: number;
}

/** The sign of something at work. */
export function spinner({ now }: Frame): Span {
  return span(SPINNER[Math.floor(now / FRAME_MS) % SPINNER.length]!, "cyan");
}
