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

/** The level that the `level` argument names. */
export function levelOf(name: string | undefined): Level {
  return name?.toLowerCase() === "high" ? HIGH : XHIGH;
}
