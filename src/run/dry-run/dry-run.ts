import { type FailureReason, invalidInput } from "../../base/errors.ts";
import { Attempt } from "../../engine/attempt.ts";
import { NO_HISTORY } from "../../journal/history.ts";
import type { Dialect } from "../../script/script.ts";
import { grantsOf } from "../../settings/grants.ts";
import type { Emit, EventFields } from "../../view/events.ts";
import { missingGrant } from "../../workflows/launch-check.ts";
import { agentTypesFor, findObstacles } from "../plan/obstacles.ts";
import { planOf } from "../plan/plan.ts";
import { resolveRequest } from "../plan/resolve.ts";
import { warningsFor } from "../plan/validate.ts";
import type { RunRequest } from "../request.ts";
import { projectServices } from "../services.ts";
import { divertMistakes, instantTimers, NO_STORE, placeholderBackend } from "./pretend.ts";

const MAX_LOGS = 100;

/** How the script engine words a failure of `JSON.parse`. */
const PARSE_FAILURE = /SyntaxError: (?:unexpected token|.*\bJSON\b)/;
const PARSE_ADVICE = "In a dry run, an agent with no schema answers with placeholder text, which is not JSON. " +
  "Give the agent a schema, and it resolves a checked value that needs no JSON.parse.";

/** What `run --dry-run` prints. It has no result, and no id to resume. */
export interface DryRunRecord {
  kind: "ultracode.workflow.dry_run";
  version: 1;
  dryRun: true;
  status: "finished" | "crashed";
  workflowName: string;
  dialect: Dialect;
  /** On placeholder answers. Real ones may lead to more agents or fewer. */
  agentCount: number;
  phases: { title: string; agentCount: number }[];
  crash: { reason: FailureReason; error: string } | null;
  /** Errors that `parallel` or `pipeline` turned into null, calls that failed, and mistakes that a run would warn of. */
  problems: string[];
  /** What `--validate` says of the script's text, unless it is a problem too. These fail nothing. */
  warnings: string[];
  /** Why a launch with these flags, in this directory, would be refused. */
  obstacles: string[];
  /** The script's first log lines. */
  logs: string[];
}

/** Runs a script on placeholder answers. It starts no Codex, and stores nothing. */
export async function dryRun(request: RunRequest): Promise<DryRunRecord> {
  if (request.resumeFromRunId !== undefined) {
    throw invalidInput("--dry-run tries a script from its start; leave out --resume-from-run-id.");
  }
  const resolved = await resolveRequest(request);
  const { script, args, cwd, budget, settings: { tiers } } = resolved;
  // No script needs an approval to run against placeholders.
  const options = { ...resolved.options, permission: "allow" as const, heartbeatMs: 0 };
  const problems = new Set<string>();
  const logs: string[] = [];
  let hasAnsweredText = false;
  const explained = (error: string): string =>
    hasAnsweredText && PARSE_FAILURE.test(error) ? `${error}. ${PARSE_ADVICE}` : error;
  const emit: Emit = (event, fields) => {
    if (event === "workflow.log" && logs.length < MAX_LOGS) logs.push((fields as EventFields["workflow.log"]).message);
    if (event === "workflow.item.dropped" || event === "workflow.agent.failed") {
      problems.add(explained((fields as { error: string }).error));
    }
  };

  const services = await projectServices(planOf({ ...resolved, options }));
  const attempt: Attempt = new Attempt({
    script,
    args,
    cwd,
    budget,
    options,
    tiers,
    attemptIndex: 0,
    model: "placeholder",
    grants: grantsOf(options),
    agentTypes: (await agentTypesFor(cwd, options)).types,
    history: NO_HISTORY,
    transcripts: new Map(),
  }, {
    ...services,
    createSandbox: (script, input, host) =>
      services.createSandbox(script, input, divertMistakes(host, (mistake) => problems.add(mistake))),
    backend: placeholderBackend(budget, () => hasAnsweredText = true),
    ready: () => Promise.resolve(),
    store: NO_STORE,
    worktrees: undefined,
    setTimer: instantTimers(() => attempt.isIdle, () => attempt.stop(invalidInput("The script's timers never end."))),
  }, emit);
  const end = await attempt.run();

  return {
    kind: "ultracode.workflow.dry_run",
    version: 1,
    dryRun: true,
    status: end.status === "completed" ? "finished" : "crashed",
    workflowName: script.meta.name,
    dialect: script.dialect,
    agentCount: attempt.tally.counts.knownAgentCount,
    phases: attempt.tally.phases.map(({ title, agentCount }) => ({ title, agentCount })),
    crash: end.status === "failed" ? { reason: end.fields.reason, error: explained(end.fields.error) } : null,
    problems: [...problems],
    warnings: warningsFor(resolved).filter((warning) => !problems.has(warning)),
    obstacles: [...missingGrant(resolved.found.builtin, options), ...await findObstacles(script, cwd, options)],
    logs,
  };
}
