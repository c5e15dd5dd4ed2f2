import stringWidth from "string-width";
import { sumOf } from "../../base/collections.ts";
import { inert, preview } from "../../base/text.ts";

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, blue: 34, cyan: 36 };
const LONGEST_SPAN = 500;
const GRAPHEMES = new Intl.Segmenter();

/** A look that any terminal theme has. */
export type Style = keyof typeof STYLES;

/** Text that a terminal obeys no part of, with its width in cells. */
export interface Span {
  text: string;
  width: number;
  style?: Style;
}

/** One line of the screen. */
export type Row = Span[];

/** Any text as a span. Everything on the screen passes through here. */
export function span(text: string, style?: Style): Span {
  const safe = inert(text.length > LONGEST_SPAN ? preview(text, LONGEST_SPAN) : text.replace(/\s/g, " "));
  return { text: safe, width: stringWidth(safe), style };
}

/** One of the view's own narrow characters, `count` times. */
export function repeated(character: string, count: number, style?: Style): Span {
  const width = Math.max(0, count);
  return { text: character.repeat(width), width, style };
}

function widthOf(row: Row): number {
  return sumOf(row, ({ width }) => width);
}

function cut({ text, style }: Span, room: number): Span {
  const kept = { text: "", width: 0 };
  for (const { segment } of GRAPHEMES.segment(text)) {
    const width = kept.width + stringWidth(segment);
    if (width >= room) break;
    Object.assign(kept, { text: kept.text + segment, width });
  }
  return { text: `${kept.text}…`, width: kept.width + 1, style };
}

/** As much of a row as fits in `width` cells, with an ellipsis if that is not all. */
export function clip(row: Row, width: number): Row {
  if (widthOf(row) <= width) return row;
  const kept: Row = [];
  let room = width;
  for (const part of row) {
    if (room <= 0) break;
    if (part.width >= room) return [...kept, cut(part, room)];
    kept.push(part);
    room -= part.width;
  }
  return kept;
}

/** A row of exactly `width` cells. */
export function column(row: Row, width: number): Row {
  const clipped = clip(row, width);
  return [...clipped, repeated(" ", width - widthOf(clipped))];
}

/** `left`, and `right` at the right edge. The right is left out if it would take more than half of the width. */
export function spread(left: Row, right: Row, width: number): Row {
  const taken = widthOf(right) + 2;
  return taken > width / 2 ? left : [...column(left, width - taken), repeated(" ", 2), ...right];
}

/** The spans that are given, with a dot between each two. */
export function dotted(parts: (Span | false | undefined)[]): Row {
  return parts.filter((part) => !!part).flatMap((part, index) => index ? [span(" · ", "dim"), part] : [part]);
}

/** A row as the text to print. */
export function paint(row: Row, hasColor: boolean): string {
  return row.map(({ text, style }) => hasColor && style && text.trim() ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text)
    .join("").trimEnd();
}
