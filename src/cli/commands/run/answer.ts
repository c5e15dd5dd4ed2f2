import { basename } from "node:path";
import process from "node:process";
import { refuseInSandbox } from "../../../base/codex-sandbox.ts";
import { answerIfRunning, noteAnswered } from "../../../jobs/workflow/answering.ts";
import { findLaunch, newestLaunchOf } from "../../../jobs/workflow/find.ts";
import { planAnswer } from "../../../run/resume/answer.ts";
import { grantsOf } from "../../../settings/grants.ts";
import { describeGrants } from "../../../view/format.ts";
import type { Input } from "../../command.ts";
import { printAs, printError, wantsPlain } from "../../output.ts";
import type { ANSWER_FLAGS } from "../../table/people.ts";
import { controlLines } from "../steering.ts";
import { detach } from "./launch.ts";
import { isAtTerminal } from "./terminal.ts";

/** `answer` */
export async function answerCommand({ flags, operands }: Input<typeof ANSWER_FLAGS>): Promise<number> {
  refuseInSandbox("a run cannot be carried on", "workflow_answer");
  const [question, given] = [operands.length > 2 ? operands[1] : undefined, { text: operands.at(-1)! }];
  const launch = await newestLaunchOf(await findLaunch(operands[0]!));
  const isText = wantsPlain(flags) || (isAtTerminal() && !flags.format && process.stdout.isTTY);
  const taken = await answerIfRunning(launch, question, given);
  if (taken) return printAs({ plain: isText || undefined }, taken, controlLines), 0;
  const { plan, questionId } = await planAnswer(basename(launch.directory ?? operands[0]!), question, given);
  await detach(plan, flags, isText ? "text" : { questionId, grants: grantsOf(plan.options) });
  await noteAnswered(launch);
  printError(`[job] It keeps the grants that it had. ${describeGrants(plan.options)}`);
  return 0;
}
