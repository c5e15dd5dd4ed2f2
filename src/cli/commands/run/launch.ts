// What every command that starts a run does, from its request to its exit code.
import process from "node:process";
import { refuseInSandbox } from "../../../base/codex-sandbox.ts";
import { WorkflowError } from "../../../base/errors.ts";
import { PRODUCT } from "../../../base/product.ts";
import { shellCommand } from "../../../base/text.ts";
import type { UnmetNeeds } from "../../../run/plan/needs.ts";
import { failureRecord, type RunOutcome, type RunPlan, type RunRequest } from "../../../run/request.ts";
import { flagFor, type Grants } from "../../../settings/grants.ts";
import { loadSettings } from "../../../settings/load.ts";
import { printProgress } from "../../display.ts";
import { EXIT, exitCodeOf } from "../../exit-codes.ts";
import { printError, printRecord } from "../../output.ts";
import type { GivenLaunchFlags } from "../launcher.ts";
import { allowedBy, type CommonInput } from "./request.ts";
import { AT_TERMINAL, isAtTerminal } from "./terminal.ts";

/** The command that the user gave, with `grants` in place of what it had for them. */
function commandWith(
  grants: Partial<Grants>,
  name: string,
  { flags: { allow, ...flags }, operands }: CommonInput,
): string {
  const changed = Object.entries({ ...allowedBy({ allow }), ...grants }).map(([name, value]) => flagFor(name, value));
  const given = Object.entries(flags).map(([name, value]) => [`--${name}`, value] as const);
  const words = [...new Map<string, unknown>([...given, ...changed])].flatMap(([flag, values]) =>
    (/^--(arg|criterion)$/.test(flag) ? values as string[] : [values]).flatMap((value) =>
      value === true
        ? flag
        : flag === "--accept-llm-guide" || /^-/.test(`${value}`)
        ? `${flag}=${value}`
        : [flag, `${value}`]
    )
  );
  const rest = operands.some((operand) => operand.startsWith("-"))
    ? [...words, "--", ...operands]
    : [...operands, ...words];
  return shellCommand([PRODUCT, name, ...rest]);
}

/** Plans the run that the command `name` asks for. At a terminal, that may ask the user. */
export async function planLaunch(request: RunRequest, name: string, input: CommonInput): Promise<RunPlan> {
  refuseInSandbox("neither a job nor Codex itself can run", "workflow_run");
  const form = isAtTerminal() ? "plain" : request.progress ?? (await loadSettings()).run.progress;
  const { planRun } = await import("../../../run/plan/plan.ts");
  return await planRun(request, { ...isAtTerminal() && AT_TERMINAL, onEvent: (event) => printProgress(event, form) })
    .catch((error: Partial<UnmetNeeds>) => {
      if (error.grants) {
        error.message += `\nNothing was started. To grant it:\n  ${commandWith(error.grants, name, input)}`;
      }
      throw error;
    });
}

/** Starts a plan as a job. Its record goes to stdout, with `more` added, unless that is for people alone. */
export async function detach(plan: RunPlan, flags: GivenLaunchFlags, more: object | "text" = {}): Promise<number> {
  const { launchWorkflowJob } = await import("../../../jobs/workflow/launch.ts");
  const record = await launchWorkflowJob(plan, (await import("../launcher.ts")).shellLauncher(flags));
  const hint = `[job] It runs in the background. To follow it: ${PRODUCT} watch ${record.jobId}`;
  if (more !== "text") printRecord({ ...record, ...more });
  for (const notice of record.notices) printError(`[notice] ${notice}`);
  if (more === "text") process.stdout.write(`${hint}\n`);
  else if (plan.options.progress === "plain" || process.stderr.isTTY) printError(hint);
  return 0;
}

/** The exit code of an attached run. */
export function exitCodeAfter(outcome: RunOutcome, flags: { "allow-partial"?: true }): number {
  if (outcome.status === "failed" && outcome.record.failure.reason === "workflow_aborted") return EXIT.cancelled;
  return exitCodeOf({ state: outcome.status, partial: "summary" in outcome && outcome.summary.partial }, flags);
}

/** Runs `work`. If that refuses the launch and `isJson`, stdout gets a failure record. */
export async function recordingRefusal(isJson: boolean, work: () => Promise<number>): Promise<number> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof WorkflowError && isJson) {
      printRecord(failureRecord({ reason: error.reason, error: error.message }));
    }
    throw error;
  }
}
