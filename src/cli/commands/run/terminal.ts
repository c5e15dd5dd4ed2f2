// What a launch asks of a person at a terminal.
import process from "node:process";
import { UserError } from "../../../base/errors.ts";
import type { Json } from "../../../base/json.ts";
import type { Question } from "../../../journal/terms.ts";
import type { UnmetNeeds } from "../../../run/plan/needs.ts";
import type { PlanOptions } from "../../../run/plan/plan.ts";
import type { Grants } from "../../../settings/grants.ts";
import { expectationOf } from "../../../view/plain.ts";
import { printError } from "../../output.ts";

/** Whether somebody can be asked. */
export function isAtTerminal(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

/** The next line that is typed; undefined at the end of input, or once `signal` aborts. Ctrl-C stays a signal. */
async function lineAfter(prompt: string, signal?: AbortSignal): Promise<string | undefined> {
  const { createInterface } = await import("node:readline");
  if (process.stdin.readableEnded || signal?.aborted) return undefined;
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  process.stderr.write(prompt);
  const line = await new Promise<string | undefined>((resolve) => lines.on("close", resolve).on("line", resolve));
  lines.close();
  if (line === undefined) process.stderr.write("\n");
  return line;
}

/** The first letter of a yes, a no or a "without". Anything else gives nothing. */
export async function choiceAfter(prompt: string): Promise<string | undefined> {
  return /^(?:y(?:es)?|no?|w(?:ithout)?)$/.exec((await lineAfter(prompt))?.trim().toLowerCase() ?? "")?.[0][0];
}

/** How a plan's questions are put. */
export const AT_TERMINAL: PlanOptions = {
  ask: async () =>
    await choiceAfter("Run it, and remember that for this script and these capabilities? [y/N] ") === "y",
  async askToGrant({ reasons, grants, refusals }: UnmetNeeds): Promise<Partial<Grants> | undefined> {
    printError(reasons);
    const choice = await choiceAfter(`Grant that (y), ${refusals ? "run without it (w), " : ""}or stop (N)? `);
    return choice === "y" ? grants : choice === "w" ? refusals : undefined;
  },
};

/** Puts a script's question until the answer fits. Ctrl-D leaves it open. */
export async function answerInPlace({ question, schema }: Question, signal: AbortSignal): Promise<Json | undefined> {
  const { checkAnswer } = await import("../../../schema/typed-answer.ts");
  if (signal.aborted) return undefined;
  const lines = question.split(/\r?\n/).map((line) => `| ${line}`);
  printError(
    ["", "The workflow asks:", ...lines, `Answer with ${expectationOf(schema)}, or press Ctrl-D to answer later.`].join(
      "\n",
    ),
  );
  for (let text; (text = await lineAfter("> ", signal)) !== undefined;) {
    try {
      if (text.trim()) return await checkAnswer({ text }, schema);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      printError(error.message);
    }
  }
}
