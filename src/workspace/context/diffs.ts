import { Buffer } from "node:buffer";
import { sumOf } from "../../base/collections.ts";
import { fileHeader, quotePath } from "../../git/patch-stream.ts";
import type { FileChange, FileDiff } from "../evidence/drop-rules.ts";
import { cutToLines } from "./text.ts";

/** As much of one diff as the context shows. */
export interface ShownDiff {
  text: string;
  /** Its own ref, and those of the hunks that are shown. */
  refs: string[];
  isCut: boolean;
}

// A smaller part of a diff tells too little to be worth its header.
const MIN_SHARE_BYTES = 2000;
const MIN_HUNK_BYTES = 200;

function header({ path, oldPath }: FileChange, { ref, oldMode, newMode }: FileDiff): string {
  const modes = oldMode === newMode
    ? ""
    : oldMode === null
    ? `new file mode ${newMode}\n`
    : newMode === null
    ? `deleted file mode ${oldMode}\n`
    : `old mode ${oldMode}\nnew mode ${newMode}\n`;
  return `[${quotePath(ref)}]\n${fileHeader(oldPath ?? path, path)}${modes}`;
}

function show(file: FileChange, diff: FileDiff, maxBytes: number): ShownDiff | undefined {
  const shown = { text: header(file, diff), refs: [diff.ref], isCut: false };
  let room = maxBytes - Buffer.byteLength(shown.text);
  for (const hunk of diff.hunks) {
    const whole = `[${quotePath(hunk.ref)}]\n${hunk.text}`;
    const bytes = Buffer.byteLength(whole);
    shown.isCut = bytes > room;
    if (shown.isCut && room < MIN_HUNK_BYTES) break;
    shown.text += (shown.isCut ? cutToLines(whole, room - 1) : whole).replace(/(?<!\n)$/, "\n");
    shown.refs.push(hunk.ref);
    if (shown.isCut) break;
    room -= bytes;
  }
  return room < 0 || (shown.isCut && shown.refs.length === 1) ? undefined : shown;
}

/** Shares `maxBytes` among the diffs, smallest first, so that one large file cannot crowd out the others. */
export function fitDiffs(files: FileChange[], maxBytes: number): Map<FileDiff, ShownDiff> {
  const size = ({ hunks }: FileDiff): number => sumOf(hunks, ({ text }) => text.length);
  const queue = files.flatMap((file) => file.diffs.map((diff) => ({ file, diff, size: size(diff) })));
  const shown = new Map<FileDiff, ShownDiff>();
  let room = maxBytes;
  for (const [index, { file, diff }] of queue.sort((a, b) => a.size - b.size).entries()) {
    const share = Math.max(Math.floor(room / (queue.length - index)), Math.min(room, MIN_SHARE_BYTES));
    const part = show(file, diff, share);
    if (!part) continue;
    shown.set(diff, part);
    room -= Buffer.byteLength(part.text);
  }
  return shown;
}
