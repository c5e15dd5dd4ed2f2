import type { FileChange, Hunk } from "../../../script/globals.ts";

/** Where a line is after a change; undefined when the change removed it. */
export type LineMap = (line: number) => number | undefined;

/** The lines of a hunk, each with its leading sign. */
export function bodyOf({ text }: Hunk): string[] {
  return text.split("\n").slice(1, -1);
}

function mapThrough(hunks: Hunk[]): LineMap {
  const moved: (number | undefined)[] = [undefined];
  let shift = 0;
  for (const hunk of hunks) {
    // A hunk with no old lines names the line before it.
    const start = hunk.oldStart + Number(hunk.oldLines === 0);
    while (moved.length < start) moved.push(moved.length + shift);
    for (const [sign] of bodyOf(hunk)) {
      if (sign === "+") shift++;
      else if (sign === "-") (moved.push(undefined), shift--);
      else if (sign !== "\\") moved.push(moved.length + shift);
    }
  }
  return (line) => line < moved.length ? moved[line] : line + shift;
}

/** Follows a line through the later steps of a change, to its place in the working tree. */
export function toWorkingTree(laterDiffs: FileChange["diffs"]): LineMap {
  const maps = laterDiffs.map(({ hunks }) => mapThrough(hunks));
  return (line) => maps.reduce<number | undefined>((at, map) => at && map(at), line);
}
