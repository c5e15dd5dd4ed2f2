import { basename } from "node:path";
import { invalidInput, WorkflowError } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import { shellCommand } from "../../base/text.ts";
import type { Runtime } from "../../journal/entries.ts";
import { isRunning, latestAttempt, requireRun } from "../../journal/locate.ts";
import { readStart } from "../../journal/reader.ts";
import { argsOf, readValue } from "../../journal/values.ts";
import { flagFor, NO_GRANTS } from "../../settings/grants.ts";
import type { RunOptions } from "../../settings/types.ts";
import type { FoundScript } from "../../workflows/saved.ts";
import { checkRefPolicy } from "../plan/select.ts";
import type { RunRequest } from "../request.ts";

/** What a resume takes from the newest attempt of the run that it names. */
export interface SourceRun {
  directory: string;
  script: FoundScript;
  args: Json | undefined;
  runtime: Runtime;
}

/** The attempt to carry on from: the newest descendant, so that nothing that any resume paid for is lost. */
export function idleLatestAttempt(directory: string): string {
  const latest = latestAttempt(directory);
  if (!isRunning(latest)) return latest;
  throw new WorkflowError(
    "workflow_resume_running",
    `${basename(latest)} is still running. Wait for it, or cancel it.`,
  );
}

/** Finds the run to resume, which must belong to this project and have ended. */
export function readSourceRun(runId: string, cwd: string): SourceRun {
  const directory = idleLatestAttempt(requireRun(runId));
  const start = readStart(directory);
  const { runtime, workflowSource, workflowSourcePath: path } = start;
  if (runtime.cwd !== cwd) {
    throw invalidInput(`${start.runId} belongs to another project; pass ${shellCommand(["--cwd", runtime.cwd])}.`);
  }
  const source = readValue<string>(directory, start.sourceHash);
  const script = { source, workflowSource, path, builtin: runtime.builtin };
  return { directory, script, args: argsOf(directory, start), runtime };
}

/** Power is never inherited, yet dropping it by accident would run every agent again. So it must be said either way. */
export function checkGates({ runtime }: SourceRun, request: RunRequest, options: RunOptions): void {
  checkRefPolicy("The resumed run", runtime.refPolicy, options.refPolicy);
  const closed: Partial<RunOptions> = { ...NO_GRANTS, evidenceScope: "default" };
  const omitted = Object.entries({ ...runtime.grants, evidenceScope: runtime.evidenceScope }).filter(([name, had]) => {
    const gate = name as keyof RunOptions;
    return request[gate] === undefined && ![closed[gate], options[gate]].map(String).includes(String(had));
  });
  if (!omitted.length) return;
  const flags = shellCommand(omitted.flatMap(([gate, had]) => flagFor(gate, had)));
  throw invalidInput(
    `The resumed run had ${flags}. Pass that again, or another value to run its agents again under it.`,
  );
}
