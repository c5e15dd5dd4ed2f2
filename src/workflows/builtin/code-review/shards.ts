import type { FileChange } from "../../../script/globals.ts";
import { type Block, blocksOf } from "./blocks.ts";
import { type Level, levelOf } from "./levels.ts";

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

/** However large the change, this many agents, or else half of them, are left to verify and report. */
const MIN_JUDGES = 100;

function maxShards({ maxLenses, hasSweep }: Level, maxAgents: number): number {
  return Math.floor((maxAgents - Math.min(MIN_JUDGES, Math.ceil(maxAgents / 2))) / (1 + maxLenses + Number(hasSweep)));
}

/** The shards of a change, or why they cannot all be read within the cap on agents. */
export function shardsWithin(
  files: FileChange[],
  level: Level,
  maxAgents: number,
): { shards: Block[][] } | { refusal: string } {
  const [limit, highestLimit] = [maxShards(level, maxAgents), maxShards(levelOf("high"), maxAgents)];
  const hunks = files.flatMap(({ diffs }) => diffs.flatMap(({ hunks }) => hunks));
  const fewest = Math.ceil(hunks.reduce((sum, { text }) => sum + text.length, 0) / SHARD_CHARACTERS);
  // A change that no level could read is not worth laying out.
  const shards = fewest > highestLimit ? undefined : splitIntoShards(files.flatMap(blocksOf));
  if (shards && shards.length <= limit) return { shards };
  const remedy = shards && shards.length <= highestLimit ? 'Pass the level "high", raise' : "Raise";
  return {
    refusal: `The change is too large for one review: it makes ${shards?.length ?? `at least ${fewest}`} shards, and ` +
      `at level ${level.name} the cap of ${maxAgents} agents allows ${limit}. ${remedy} --max-agents, review it in parts ` +
      "with a nearer diffBaseRef, or mark generated files linguist-generated in .gitattributes.",
  };
}
