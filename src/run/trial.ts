// `setup --try`: the smallest real run, which takes every step from the sign-in to the sandbox and back.
import { PRODUCT } from "../base/product.ts";
import { counted, preview } from "../base/text.ts";
import { readTranscripts } from "../journal/transcripts.ts";
import { NO_GRANTS } from "../settings/grants.ts";
import { planRun } from "./plan/plan.ts";
import type { RunRequest } from "./request.ts";
import { startRun } from "./start.ts";

const PROMPT = "This is a check of the set-up. Run the shell command `echo ready`, once, and reply with its output.";
const SCRIPT = `export const meta = { name: "setup-trial" }\nreturn await agent(${JSON.stringify(PROMPT)})`;
const TIMEOUT_MS = 180_000;

/** How the trial went. */
export interface Trial {
  passed: boolean;
  /** For `inspect`. Null if it never began. */
  runId: string | null;
  tokens: number | null;
  detail: string;
}

/** Runs one read-only agent, whatever the settings grant. It passes if the agent answers and a command of it worked. */
export async function runTrial(
  choices: Pick<RunRequest, "cwd" | "command" | "model" | "reasoningEffort">,
): Promise<Trial> {
  const limits = { timeoutMs: TIMEOUT_MS, retryLimit: 0, onUsageLimit: "fail" } as const;
  const plan = await planRun({ ...choices, ...NO_GRANTS, ...limits, selector: { script: SCRIPT } });
  const outcome = await startRun(plan).outcome;
  if (outcome.status === "waiting") throw new Error("The trial asks nothing.");
  if (outcome.status === "failed") {
    const { runId, error } = outcome.record.failure;
    return { passed: false, runId, tokens: null, detail: `The trial agent failed: ${error}` };
  }
  const { runId, result, summary: { tokens } } = outcome;
  const [steps = []] = readTranscripts({ directories: [plan.runDirectory] }, ["0/agent_1"]).values();
  const passed = steps.some((step) => step.type === "tool" && step.tool.kind === "command" && step.tool.ok);
  const detail = passed
    ? `A trial agent ran a command and answered, for ${counted(tokens, "token")}.`
    : `The trial agent answered ${JSON.stringify(preview(String(result)))}, but no command of it worked. ` +
      `See ${PRODUCT} inspect ${runId} 1 --plain.`;
  return { passed, runId, tokens, detail };
}
