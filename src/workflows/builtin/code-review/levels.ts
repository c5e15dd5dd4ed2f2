import type { Effort } from "../../../script/globals.ts";

/** The args of `code-review`. */
export interface ReviewArgs {
  prompt?: string;
  level?: string;
  diffBaseRef?: string;
}

/** How deep a review goes. */
export interface Level {
  name: "high" | "xhigh";
  /** In one shard. */
  maxLenses: number;
  /** From one finder. */
  maxCandidates: number;
  maxFindings: number;
  hasSweep: boolean;
  efforts: Record<"scope" | "find" | "judge", Effort>;
}

const HIGH: Level = {
  name: "high",
  maxLenses: 8,
  maxCandidates: 6,
  maxFindings: 10,
  hasSweep: false,
  efforts: { scope: "medium", find: "high", judge: "high" },
};

const XHIGH: Level = {
  name: "xhigh",
  maxLenses: 10,
  maxCandidates: 8,
  maxFindings: 15,
  hasSweep: true,
  efforts: { scope: "xhigh", find: "high", judge: "xhigh" },
};

/** However large the change, this many agents are left to verify and report. */
const MIN_JUDGES = 100;

/** The level that the `level` argument names. */
export function levelOf(name: string | undefined): Level {
  return name?.toLowerCase() === "high" ? HIGH : XHIGH;
}

function maxShards({ maxLenses, hasSweep }: Level, maxAgents: number): number {
  return Math.floor((maxAgents - MIN_JUDGES) / (1 + maxLenses + Number(hasSweep)));
}

/** Why so many shards cannot all be read within the cap on agents; undefined when they can. */
export function sizeRefusal(shardCount: number, level: Level, maxAgents: number): string | undefined {
  const limit = maxShards(level, maxAgents);
  if (shardCount <= limit) return undefined;
  const lower = shardCount <= maxShards(HIGH, maxAgents) ? 'Pass the level "high", review' : "Review";
  return `The change is too large for one review: it makes ${shardCount} shards, and at level ${level.name} the cap ` +
    `of ${maxAgents} agents allows ${limit}. ${lower} it in parts with a nearer diffBaseRef, or mark generated files ` +
    "linguist-generated in .gitattributes.";
}
