import { execResult } from "../../backends/stand-in.ts";
import { type FailureReason, invalidInput } from "../../base/errors.ts";
import { preview } from "../../base/text.ts";
import { Attempt } from "../../engine/attempt.ts";
import type { StepFailure } from "../../journal/entries.ts";
import { ERROR_LENGTH } from "../../journal/tally.ts";
import type { Dialect } from "../../script/script.ts";
import { phaseSummaries } from "../../view/narrator.ts";
import { firstStart, projectServices } from "../begin.ts";
import { forecast } from "../plan/forecast.ts";
import { planOf } from "../plan/plan.ts";
import { resolveRequest } from "../plan/resolve.ts";
import { type Outlook, outlookOf, warningsFor } from "../plan/validate.ts";
import type { RunRequest } from "../request.ts";
import { instantTimers, memoryStore, placeholderBackend } from "./pretend.ts";

const MAX_LOGS = 100;

/** How the script engine words a failure of `JSON.parse`. */
const PARSE_FAILURE = /SyntaxError: (?:unexpected token|.*\bJSON\b)/;
const PARSE_ADVICE = "In a dry run, an agent with no schema answers with placeholder text, which is not JSON. " +
  "Give the agent a schema, and it resolves a checked value that needs no JSON.parse.";

/** What `run --dry-run` prints. It has no result, and no id to resume. */
export interface DryRunRecord extends Outlook {
  kind: "ultracode.workflow.dry_run";
  version: 1;
  dryRun: true;
  status: "finished" | "crashed";
  workflowName: string;
  dialect: Dialect;
  /** On placeholder answers. Real ones may lead to more agents or fewer. */
  agentCount: number;
  phases: { title: string; agentCount: number }[];
  /** Each ran no program, and succeeded in silence. */
  commandCount: number;
  crash: { reason: FailureReason; error: string } | null;
  /** Errors that `parallel` or `pipeline` turned into null, calls that failed, and mistakes that a run would warn of. */
  problems: string[];
  /** What `--validate` says of the script's text, unless it is a problem too. These fail nothing. */
  warnings: string[];
  /** The script's first log lines. */
  logs: string[];
}

/** Runs a script on placeholder answers. It starts no Codex, and stores nothing. */
export async function dryRun(request: RunRequest): Promise<DryRunRecord> {
  if (request.resumeFromRunId !== undefined) {
    throw invalidInput("--dry-run tries a script from its start; leave out --resume-from-run-id.");
  }
  const resolved = await resolveRequest(request);
  const { script, args, settings: { tiers } } = resolved;
  // No script needs an approval to run against placeholders.
  const options = {
    ...resolved.options,
    permission: "allow",
    heartbeatMs: 0,
    maxTokens: "none",
    maxQuota: "none",
  } as const;
  // A need that is lacking is reported, and stops nothing.
  const outlook = outlookOf(await forecast(resolved));
  const needed = outlook.needs.flatMap(({ need, status }) =>
    status === "unmet" && /^provider:(.*)/.exec(need)?.[1] || []
  );
  const granted = { ...options, agentProviders: [...new Set([...options.agentProviders, ...needed])] };
  const plan = planOf({ ...resolved, options: granted, declined: Object.keys(options) });
  const store = memoryStore(firstStart(plan, script, "placeholder"));
  const { start, notes, failed, census, commands } = store.run.attempt;
  let hasAnsweredText = false;
  const attempt: Attempt = new Attempt({
    script,
    args,
    options,
    tiers,
    transcripts: new Map(),
    notices: new Set(outlook.notices),
  }, {
    ...await projectServices(plan, script),
    backendFor: () => Promise.resolve(placeholderBackend(start.runtime, () => hasAnsweredText = true)),
    store,
    stampProject: () => Promise.resolve(null),
    exec: () => Promise.resolve(execResult()),
    askPerson: async ({ schema, label }) =>
      schema === null
        ? `(placeholder answer for ${label})`
        : JSON.parse(await (await import("../../schema/placeholder.ts")).placeholderAnswer(schema)),
    isPretence: true,
    setTimer: instantTimers(() => attempt.isIdle, () => attempt.stop(invalidInput("The script's timers never end."))),
  });
  const end = await attempt.run();

  const explained = (error: string): string =>
    hasAnsweredText && PARSE_FAILURE.test(error) ? `${error}. ${PARSE_ADVICE}` : error;
  const logs = notes.flatMap(({ note }) => note.kind === "log" ? note : []);
  const problems = new Set([
    ...logs.flatMap(({ mistake }) => mistake ?? []),
    ...failed.map(({ step }) => explained((step.ending as StepFailure).message)),
    ...notes.flatMap(({ note }) => note.kind === "dropped" ? explained(preview(note.message, ERROR_LENGTH)) : []),
  ]);
  return {
    kind: "ultracode.workflow.dry_run",
    version: 1,
    dryRun: true,
    status: "result" in end ? "finished" : "crashed",
    workflowName: script.meta.name,
    dialect: script.dialect,
    agentCount: census.total,
    commandCount: commands.length,
    phases: phaseSummaries(store.run).map(({ title, agentCount }) => ({ title, agentCount })),
    crash: "failure" in end ? { reason: end.failure.reason, error: explained(end.failure.message) } : null,
    problems: [...problems],
    warnings: warningsFor(resolved).filter((warning) => !problems.has(warning)),
    ...outlook,
    notices: [...outlook.notices, ...store.run.notices],
    logs: logs.filter(({ mistake }) => !mistake).slice(0, MAX_LOGS).map(({ message }) => message),
  };
}
