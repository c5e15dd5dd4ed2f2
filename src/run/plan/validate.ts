import { invalidInput } from "../../base/errors.ts";
import type { WorkflowSource } from "../../journal/terms.ts";
import { lintScript } from "../../script/lint.ts";
import type { Dialect } from "../../script/script.ts";
import type { EvidenceSummary } from "../../workspace/evidence/drop-rules.ts";
import type { Need, RunRequest } from "../request.ts";
import { type Forecast, forecast } from "./forecast.ts";
import { describeNeed } from "./needs.ts";
import { type Resolved, resolveRequest } from "./resolve.ts";

/** What a launch with these flags, in this directory, would meet. */
export interface Outlook {
  needs: Need[];
  /** Why it would be refused. */
  obstacles: string[];
  notices: string[];
}

/** What `run --validate` prints. */
export interface ValidationRecord extends Outlook {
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
  /** For a built-in that reviews a change. A valid request can still be gated. */
  evidence?: EvidenceSummary;
}

/** What looks wrong in the text of a script that is not one of ours. */
export function warningsFor({ found, script }: Resolved): string[] {
  return found.workflowSource === "built_in" ? [] : lintScript(script);
}

/** A forecast as a record gives it. */
export function outlookOf({ needs, obstacles, notices }: Forecast): Outlook {
  const unmet = needs.filter(({ status }) => status === "unmet").map(describeNeed);
  return { needs, obstacles: [...obstacles, ...unmet], notices };
}

/** Checks a request without running anything. With `strict`, a warning makes it invalid. */
export async function validateRun(request: RunRequest, { strict = false } = {}): Promise<ValidationRecord> {
  if (request.resumeFromRunId !== undefined) {
    throw invalidInput("--validate checks a launch, not a resume; leave out --resume-from-run-id.");
  }
  const resolved = await resolveRequest(request);
  const { script, found } = resolved;
  const foreseen = await forecast(resolved);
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
    ...outlookOf(foreseen),
    evidence: foreseen.evidence,
  };
}
