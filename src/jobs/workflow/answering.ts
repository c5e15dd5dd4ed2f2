// A question can be answered while other steps of its run go on, and also in the moment in which the run stops to wait.
import { UserError } from "../../base/errors.ts";
import { suppressForResult } from "../../relay/mod.ts";
import { STOPPING } from "../../run/control.ts";
import { refuseAgent } from "../../run/resume/answer.ts";
import type { GivenAnswer } from "../../schema/typed-answer.ts";
import type { Launch } from "./job.ts";
import { isOver } from "./position.ts";
import { untilOver } from "./settle.ts";
import { controlLaunch, type ControlRecord } from "./steering.ts";

/** Gives an answer to a launch that still runs. Undefined if it is over, so that the answer must start another. */
export async function answerIfRunning(
  launch: Launch,
  question: string | undefined,
  given: GivenAnswer,
): Promise<ControlRecord | undefined> {
  refuseAgent();
  try {
    if (!isOver(launch)) return await controlLaunch(launch, { action: "answer", question, given });
  } catch (error) {
    if (!(error instanceof UserError) || (error.message !== STOPPING && !isOver(launch))) throw error;
    await untilOver(launch, {});
  }
}

/** Once another launch has taken the answer, a notice of this one would have the question put again. */
export async function noteAnswered({ job }: Launch): Promise<void> {
  if (job) await suppressForResult(job.directory);
}
