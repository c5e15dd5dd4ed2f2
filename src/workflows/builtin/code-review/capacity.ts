import type { FileChange } from "../../../script/globals.ts";
import { type Block, blocksOf } from "./blocks.ts";
import { type Level, levelOf } from "./levels.ts";
import { SHARD_CHARACTERS, splitIntoShards } from "./shards.ts";

/** However large the change, this many agents are left to verify and report. */
const MIN_JUDGES = 100;

function maxShards({ maxLenses, hasSweep }: Level, maxAgents: number): number {
  return Math.floor((maxAgents - MIN_JUDGES) / (1 + maxLenses + Number(hasSweep)));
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
  const remedy = shards && shards.length <= highestLimit ? 'Pass the level "high", review' : "Review";
  return {
    refusal: `The change is too large for one review: it makes ${shards?.length ?? `at least ${fewest}`} shards, and ` +
      `at level ${level.name} the cap of ${maxAgents} agents allows ${limit}. ${remedy} it in parts with a nearer ` +
      "diffBaseRef, or mark generated files linguist-generated in .gitattributes.",
  };
}
