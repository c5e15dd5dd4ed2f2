import type { Block } from "./blocks.ts";

/** The most that one agent is asked to read. A shard holds about half as much on average. */
export const SHARD_CHARACTERS = 128_000;
const HEADING_CHARACTERS = 50;

/** FNV-1a with a final mix, so that similar names get unrelated values. */
function scatter(text: string): number {
  let value = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) value = Math.imul(value ^ text.charCodeAt(at), 0x01000193);
  value = Math.imul(value ^ value >>> 16, 0x85ebca6b);
  value = Math.imul(value ^ value >>> 13, 0xc2b2ae35);
  return (value ^ value >>> 16) >>> 0;
}

/** How readily a shard begins at this block. Any file's start beats any place inside a file. */
function cutRank({ file, index }: Block): number {
  return scatter(`${index}:${file.path}`) + (index === 0 ? 2 ** 32 : 0);
}

function sizeOf({ text, ref, note }: Block): number {
  return text.length + 2 * ref.length + note.length + HEADING_CHARACTERS;
}

/**
 * Cuts blocks, in their order, into shards. A range that is too large is cut where the names rank highest, never where
 * a size happens to run out. So a file that is edited, added or removed moves no distant boundary, and a resume finds
 * the other shards as they were.
 */
export function splitIntoShards(blocks: Block[]): Block[][] {
  const ranks = blocks.map(cutRank);
  const offsets = [0];
  for (const block of blocks) offsets.push(offsets.at(-1)! + sizeOf(block));
  const shards: Block[][] = [];
  const ranges: [start: number, end: number][] = blocks.length ? [[0, blocks.length]] : [];
  while (ranges.length) {
    const [start, end] = ranges.pop()!;
    if (end - start === 1 || offsets[end]! - offsets[start]! <= SHARD_CHARACTERS) {
      shards.push(blocks.slice(start, end));
      continue;
    }
    let cut = start + 1;
    for (let at = cut + 1; at < end; at++) if (ranks[at]! > ranks[cut]!) cut = at;
    ranges.push([cut, end], [start, cut]);
  }
  return shards;
}
