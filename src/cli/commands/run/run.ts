import process from "node:process";
import { refuseInSandbox } from "../../../base/codex-sandbox.ts";
import { UserError, WorkflowError } from "../../../base/errors.ts";
import { PRODUCT } from "../../../base/product.ts";
import { shellCommand } from "../../../base/text.ts";
import type { UnmetNeeds } from "../../../run/plan/needs.ts";
import type { PlanOptions } from "../../../run/plan/plan.ts";
import { failureRecord, type RunRequest } from "../../../run/request.ts";
import { flagFor, type Grants } from "../../../settings/grants.ts";
import { loadSettings } from "../../../settings/load.ts";
import { printProgress } from "../../display.ts";
import { printError, printRecord, wantsPlain } from "../../output.ts";
import { requestOf, type RunInput } from "./request.ts";

async function answerTo(question: string): Promise<string> {
  const { createInterface } = await import("node:readline");
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    terminal.on("close", () => resolve(""));
    terminal.question(question, resolve);
  });
  terminal.close();
  return answer.trim().toLowerCase();
}

const AT_TERMINAL: PlanOptions = {
  ask: async () =>
    /^y(es)?$/.test(await answerTo("Run it, and remember that for this script and these capabilities? [y/N] ")),
  async askToGrant({ reasons, grants, refusals }: UnmetNeeds): Promise<Partial<Grants> | undefined> {
    printError(reasons);
    const answer = await answerTo("Grant that (y), run without it (w), or stop (N)? ");
    return /^y(es)?$/.test(answer) ? grants : /^w(ithout)?$/.test(answer) ? refusals : undefined;
  },
};

/** The command that the user gave, with `grants` in place of what it had for them. */
function commandWith(grants: Partial<Grants>, { flags, operands }: RunInput): string {
  const changed = Object.entries(grants).map(([name, value]) => flagFor(name, value));
  const given = Object.entries(flags).map(([name, value]) => [`--${name}`, value] as const);
  const words = [...new Map<string, unknown>([...given, ...changed])].flatMap(([flag, value]) =>
    value === true
      ? flag
      : flag === "--accept-llm-guide" || /^-/.test(`${value}`)
      ? `${flag}=${value}`
      : [flag, `${value}`]
  );
  return shellCommand([PRODUCT, "run", ...operands, ...words]);
}

async function launch(request: RunRequest, input: RunInput): Promise<number> {
  refuseInSandbox("neither a job nor Codex itself can run", "workflow_run");
  const canAsk = process.stdin.isTTY && process.stderr.isTTY;
  const form = canAsk ? "plain" : request.progress ?? (await loadSettings()).run.progress;
  const { planRun } = await import("../../../run/plan/plan.ts");
  const plan = await planRun(request, { ...canAsk && AT_TERMINAL, onEvent: (event) => printProgress(event, form) })
    .catch((error: Partial<UnmetNeeds>) => {
      if (error.grants) error.message += `\nNothing was started. To grant it:\n  ${commandWith(error.grants, input)}`;
      throw error;
    });
  if (plan.options.executionMode === "attached") return (await import("./attached.ts")).runAttached(plan);
  const { launchWorkflowJob } = await import("../../../jobs/workflow/launch.ts");
  const record = await launchWorkflowJob(plan, (await import("../launcher.ts")).shellLauncher(input.flags));
  printRecord(record);
  for (const notice of record.notices) printError(`[notice] ${notice}`);
  if (plan.options.progress === "plain" || process.stderr.isTTY) {
    printError(`[job] It runs in the background. To follow it: ${PRODUCT} watch ${record.jobId}`);
  }
  return 0;
}

/** `run`. */
export async function runCommand(input: RunInput): Promise<number> {
  const { flags } = input;
  if (flags["accept-llm-guide"] !== "v1") {
    const { GUIDE } = await import("../../guide.ts");
    // The refusal must come last, even where both streams share a slow reader.
    await new Promise((resolve) => process.stdout.write(GUIDE, resolve));
    throw new UserError("Nothing was run. Add --accept-llm-guide=v1 to confirm that you have read the guide above.");
  }
  if (flags.validate && flags["dry-run"]) throw new UserError("Give --validate or --dry-run, not both.");
  if (flags.strict && !flags.validate) throw new UserError("--strict belongs with --validate.");
  const request = requestOf(input);
  try {
    if (flags.validate) return await (await import("./checks.ts")).runValidate(request, flags);
    if (request.resumeFromRunId) {
      const { runIdToResume } = await import("../../../jobs/workflow/find.ts");
      request.resumeFromRunId = await runIdToResume(request.resumeFromRunId);
    }
    if (flags["dry-run"]) return await (await import("./checks.ts")).runDry(request, flags);
    return await launch(request, input);
  } catch (error) {
    // The form of a launch's progress never changes its stdout.
    const printsLines = wantsPlain(flags) && (flags.validate || flags["dry-run"]);
    if (error instanceof WorkflowError && !printsLines) {
      printRecord(failureRecord({ reason: error.reason, error: error.message }));
    }
    throw error;
  }
}
