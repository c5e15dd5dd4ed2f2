import { invalidInput } from "../../base/errors.ts";
import type { WorkflowSource } from "../../journal/terms.ts";
import { lintScript } from "../../script/lint.ts";
import type { Dialect } from "../../script/script.ts";
import { checkLaunch } from "../../workflows/launch-check.ts";
import type { EvidenceSummary } from "../../workspace/evidence/drop-rules.ts";
import type { RunRequest } from "../request.ts";
import { findObstacles } from "./obstacles.ts";
import { type Resolved, resolveRequest } from "./resolve.ts";

/** What `run --validate` prints. */
export interface ValidationRecord {
  kind: "ultracode.workflow.validate";
  version: 1;
  /** `invalid` only when warnings are not allowed. An error in the script throws instead. */
  status: "valid" | "invalid";
  workflowName: string;
  workflowSource: WorkflowSource;
  scriptHash: string;
  dialect: Dialect;
  agentCallSites: number;
  schemaCallSites: number;
  keyedCallSites: number;
  warnings: string[];
  /** Why a launch with these flags, in this directory, would be refused. */
  obstacles: string[];
  /** For a built-in that reviews a change. A valid request can still be gated. */
  evidence?: EvidenceSummary;
}

/** What looks wrong in the text of a script that is not one of ours. */
export function warningsFor({ found, script }: Resolved): string[] {
  return found.workflowSource === "built_in" ? [] : lintScript(script);
}

/** Checks a request without running anything. With `strict`, a warning makes it invalid. */
export async function validateRun(request: RunRequest, { strict = false } = {}): Promise<ValidationRecord> {
  if (request.resumeFromRunId !== undefined) {
    throw invalidInput("--validate checks a launch, not a resume; leave out --resume-from-run-id.");
  }
  const resolved = await resolveRequest(request);
  const { script, found, cwd, options } = resolved;
  const { evidence, obstacles } = await checkLaunch(found.builtin, resolved);
  const warnings = warningsFor(resolved);
  return {
    kind: "ultracode.workflow.validate",
    version: 1,
    status: strict && warnings.length ? "invalid" : "valid",
    workflowName: script.meta.name,
    workflowSource: found.workflowSource,
    scriptHash: script.hash,
    dialect: script.dialect,
    agentCallSites: script.agentSites.length,
    schemaCallSites: script.agentSites.filter(({ hasSchema }) => hasSchema).length,
    keyedCallSites: script.agentSites.filter(({ hasKey }) => hasKey).length,
    warnings,
    obstacles: [...await findObstacles(script, cwd, options), ...obstacles],
    evidence,
  };
}
