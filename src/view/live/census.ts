import { sumOf } from "../../base/collections.ts";
import type { Census } from "../../journal/state.ts";
import { dotted, repeated, type Row, span, type Style } from "./row.ts";

/** How many agents wait for their turn. */
export function queuedIn({ total, done, failed, stopped, active }: Census): number {
  return total - done - failed - stopped - active;
}

/** The counts that are not zero, most urgent first. Once the run is over, nothing runs or waits. */
export function censusRow(census: Census, isOver: boolean): Row {
  const [{ active, failed, stopped, reused }, queued] = [census, queuedIn(census)];
  const counts: [number, string, Style][] = [
    [failed, "failed", "red"],
    [isOver ? active + queued : 0, "unfinished", "yellow"],
    [isOver ? 0 : active, "running", "cyan"],
    [isOver ? 0 : queued, "queued", "dim"],
    [stopped, "stopped", "dim"],
    [reused, "reused", "blue"],
  ];
  return dotted(counts.map(([count, word, style]) => count > 0 && span(`${count} ${word}`, style)));
}

/** A bar of `width` cells. Each part that is not zero gets a cell, and it is full only when the parts are the whole. */
export function bar(parts: [count: number, style: Style, stroke?: string][], whole: number, width: number): Row {
  const present = parts.filter(([count]) => count > 0);
  const isShort = sumOf(present, ([count]) => count) < whole;
  let [counted, drawn] = [0, 0];
  const filled = present.map(([count, style, stroke = "━"], index) => {
    counted += count;
    const reserved = present.length - index - 1 + (isShort ? 1 : 0);
    const end = Math.min(width - reserved, Math.max(drawn + 1, Math.round(counted / whole * width)));
    const part = repeated(stroke, end - drawn, style);
    drawn += part.width;
    return part;
  });
  return [...filled, repeated("─", width - drawn, "dim")];
}

/** The bar of a census. Failures have a stroke of their own, so that they do not look done without colour. */
export function censusBar({ total, done, reused, failed, stopped }: Census, width: number): Row {
  return bar([[reused, "blue"], [done - reused, "green"], [stopped, "dim", "╍"], [failed, "red", "╍"]], total, width);
}
