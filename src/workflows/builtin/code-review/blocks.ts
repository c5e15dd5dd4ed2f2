import type { FileChange, Hunk } from "../../../script/globals.ts";

/** Where a line is after a change; undefined when the change removed it. */
export type LineMap = (line: number) => number | undefined;

/** The lines of a hunk, each with its leading sign. */
function bodyOf({ text }: Hunk): string[] {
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
function toWorkingTree(laterDiffs: FileChange["diffs"]): LineMap {
  const maps = laterDiffs.map(({ hunks }) => mapThrough(hunks));
  return (line) => maps.reduce<number | undefined>((at, map) => at && map(at), line);
}

const BLOCK_CHARACTERS = 4000;
const LONG_ROW = /[^]{1,8000}/gu;
const ORDINARY_MODE = "100644";

/** The unit that shards and excerpts are made of: a hunk, a stretch of a long one, or a diff that has none. */
export interface Block {
  file: FileChange;
  /** Its place among the blocks of its file. */
  index: number;
  ref: string;
  /** What the diff says besides its rows, such as the enclosing function or a change of mode. */
  note: string;
  /** Rows of the diff, each behind its line number in the working tree. */
  text: string;
  /** The first and last of those numbers; null when none of its lines is left. */
  span: [first: number, last: number] | null;
}

type Stretch = Pick<Block, "text" | "span">;

function stretchesOf(hunk: Hunk, place: LineMap): Stretch[] {
  const stretches: Stretch[] = [];
  let next = hunk.newStart;
  for (const row of bodyOf(hunk)) {
    const line = row[0] === "-" || row[0] === "\\" ? undefined : place(next++);
    let gutter = `${line ?? ""}|`;
    for (const part of row.length > BLOCK_CHARACTERS ? row.match(LONG_ROW)! : [row]) {
      let last = stretches.at(-1);
      if (!last || last.text.length + part.length > BLOCK_CHARACTERS) stretches.push(last = { text: "", span: null });
      last.text += `${gutter}${part}\n`;
      if (line) (last.span ??= [line, line])[1] = line;
      gutter = `${line ?? ""}…`;
    }
  }
  return stretches;
}

function modeNote({ oldMode, newMode }: FileChange["diffs"][number]): string {
  if (newMode === null || newMode === (oldMode ?? ORDINARY_MODE)) return "";
  return oldMode ? `mode ${oldMode} -> ${newMode}` : `mode ${newMode}`;
}

/** All that changed in a file. There is at least one block. */
export function blocksOf(file: FileChange): Block[] {
  const blocks: Block[] = [];
  file.diffs.forEach((diff, step) => {
    const mode = modeNote(diff);
    if (mode || !diff.hunks.length) {
      blocks.push({ file, index: blocks.length, ref: diff.ref, note: mode || "no line changed", text: "", span: null });
    }
    const place = toWorkingTree(file.diffs.slice(step + 1));
    for (const hunk of diff.hunks) {
      const note = /^@@.*?@@ ?(.*)/.exec(hunk.text)![1]!;
      for (const { text, span } of stretchesOf(hunk, place)) {
        blocks.push({ file, index: blocks.length, ref: hunk.ref, note, text, span });
      }
    }
  });
  return blocks;
}

/** One line that names a file and says what happened to it. */
export function fileHeading({ path, status, oldPath, lineCount }: FileChange): string {
  const origin = oldPath === null ? "" : `, was ${JSON.stringify(oldPath)}`;
  return `FILE ${JSON.stringify(path)} (${status}${origin}; lines now: ${lineCount})`;
}

/** Blocks as an agent reads them. They must be in their order within each file. */
export function showBlocks(blocks: Block[]): string {
  return blocks.map(({ file, index, ref, note, text }, at) => {
    const previous = blocks[at - 1]?.file === file ? blocks[at - 1] : undefined;
    const hasGap = index !== (previous?.index ?? -1) + 1;
    return (previous ? "" : `\n${fileHeading(file)}\n`) +
      (hasGap ? "(some of this file's diff is not shown here)\n" : "") +
      (hasGap || previous?.ref !== ref ? `REF ${JSON.stringify(ref)} ${note}`.trimEnd() + "\n" : "") + text;
  }).join("").slice(1, -1);
}
