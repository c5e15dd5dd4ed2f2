import process from "node:process";
import { UserError } from "../../../base/errors.ts";
import { printRecord, wantsPlain } from "../../output.ts";
import { detach, exitCodeAfter, planLaunch, recordingRefusal } from "./launch.ts";
import { requestOf, type RunInput } from "./request.ts";
import { isAtTerminal } from "./terminal.ts";

/** `run`. */
export async function runCommand(input: RunInput): Promise<number> {
  const { flags } = input;
  // Codex gives its commands a terminal too.
  const isForPerson = isAtTerminal() && !process.env.CODEX_THREAD_ID;
  if ((flags["accept-llm-guide"] ?? (isForPerson && "v1")) !== "v1") {
    const { GUIDE } = await import("../../guide.ts");
    // The refusal must come last, even where both streams share a slow reader.
    await new Promise((resolve) => process.stdout.write(GUIDE, resolve));
    throw new UserError("Nothing was run. Add --accept-llm-guide=v1 to confirm that you have read the guide above.");
  }
  if (flags.validate && flags["dry-run"]) throw new UserError("Give --validate or --dry-run, not both.");
  if (flags.strict && !flags.validate) throw new UserError("--strict belongs with --validate.");
  const request = requestOf(input);
  if (isForPerson) request.progress ??= "plain";
  // The form of a launch's progress never changes its stdout.
  return await recordingRefusal(!(wantsPlain(flags) && (flags.validate || flags["dry-run"])), async () => {
    if (flags.validate) return await (await import("./checks.ts")).runValidate(request, flags);
    if (request.resumeFromRunId) {
      const { runIdToResume } = await import("../../../jobs/workflow/find.ts");
      request.resumeFromRunId = await runIdToResume(request.resumeFromRunId);
    }
    if (flags["dry-run"]) return await (await import("./checks.ts")).runDry(request, flags);
    const plan = await planLaunch(request, "run", input);
    if (plan.options.executionMode !== "attached") return await detach(plan, flags);
    const outcome = await (await import("./attached.ts")).runAttached(plan);
    printRecord(outcome.status === "completed" ? outcome.result : outcome.record);
    return exitCodeAfter(outcome, flags);
  });
}
