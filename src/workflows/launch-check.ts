import type { Json } from "../base/json.ts";
import type { RunOptions } from "../settings/types.ts";
import type { EvidenceSummary } from "../workspace/evidence/drop-rules.ts";
import { levelOf, type ReviewArgs } from "./builtin/code-review/levels.ts";

/** What can be known of a built-in's run before it starts. */
export interface LaunchCheck {
  /** Why it would be refused, a closed evidence gate aside. */
  obstacles: string[];
  evidence?: EvidenceSummary;
}

/** Where and how a built-in would run. Its args have been checked. */
export interface BuiltinRun {
  cwd: string;
  args: Json | undefined;
  options: RunOptions;
}

/** The refusal, if any, of a built-in that cannot do its work with what the run grants. */
export function missingGrant(builtin: string | null, { agentFileWrite }: RunOptions): string[] {
  return builtin === "goal" && agentFileWrite !== "workspace"
    ? ["goal changes the project's files, so it needs --agent-file-write workspace."]
    : [];
}

async function checkReview({ cwd, args = {}, options }: BuiltinRun): Promise<LaunchCheck> {
  const [{ collectEvidence, evidenceSummary }, { shardsWithin }] = await Promise.all([
    import("../workspace/evidence/evidence.ts"),
    import("./builtin/code-review/shards.ts"),
  ]);
  const { diffBaseRef, level } = args as ReviewArgs;
  const change = await collectEvidence({ cwd, diffBaseRef, scope: options.evidenceScope });
  const fit = shardsWithin(change.files, levelOf(level), options.maxAgents);
  return { obstacles: "refusal" in fit ? [fit.refusal] : [], evidence: evidenceSummary(change) };
}

/** Checks what a built-in needs from the project. Rejects a `diffBaseRef` that does not resolve. */
export async function checkLaunch(builtin: string | null, launch: BuiltinRun): Promise<LaunchCheck> {
  return builtin === "code-review" ? await checkReview(launch) : { obstacles: [] };
}
