// A command steers a run by putting a request into its `control` directory. The run claims it by renaming it, and puts
// the answer beside it. Unlike a socket, this works on every system and under a path of any length.
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, renameSync, rmSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { changesIn } from "../base/changes.ts";
import { messageOf, UserError } from "../base/errors.ts";
import { makePrivateDirectory, unlessMissing, writeAtomically } from "../base/files.ts";
import { pathsIn } from "../base/paths.ts";
import type { GivenAnswer } from "../schema/typed-answer.ts";

/** Longer than a script may compute without a break, during which its process answers nothing. */
const ANSWER_TIMEOUT_MS = 35_000;
const LIFE_CHECK_MS = 100;

/** Why a run takes no answer any more. */
export const STOPPING = "The run is stopping.";

/** What a command can ask of a running workflow. `agent` is an id, a number or a label. */
export type ControlRequest =
  | { action: "pause" | "unpause" }
  | { action: "skip"; agent: string }
  | { action: "answer"; question: string | undefined; given: GivenAnswer }
  | { action: "cancel"; signal: string };

/** What the run did. */
export type ControlEffect =
  | { status: "paused" | "already_paused" | "unpaused" | "not_paused" | "cancelling" }
  | { status: "skipped"; agentId: string }
  | { status: "answered"; questionId: string };

type ControlAnswer = ControlEffect | { status: "refused"; error: string };
type Obey = (request: ControlRequest) => Promise<ControlEffect>;

async function answerRequest(stem: string, obey: Obey): Promise<void> {
  renameSync(`${stem}.request`, `${stem}.claimed`);
  const answer: ControlAnswer = await obey(JSON.parse(readFileSync(`${stem}.claimed`, "utf8")))
    .catch((error) => ({ status: "refused", error: messageOf(error) }));
  writeAtomically(`${stem}.answer`, JSON.stringify(answer));
}

/** Answers requests until `signal` aborts. It never rejects: the command that asked times out, and the run goes on. */
export async function serveControl(directory: string, obey: Obey, signal: AbortSignal): Promise<void> {
  try {
    makePrivateDirectory(directory);
    for await (const _ of changesIn(directory, { signal })) {
      for (const path of pathsIn(directory, /\.request$/)) {
        await answerRequest(path.replace(/\.\w+$/, ""), obey).catch(() => {});
      }
    }
  } catch { /* The disk is full, or the run has been deleted. */ }
}

/** Asks a run to act, and gives its answer; undefined if it `isOver` first. */
export async function askRun(
  directory: string,
  request: ControlRequest,
  isOver: () => boolean,
): Promise<ControlEffect | undefined> {
  if (isOver()) return undefined;
  makePrivateDirectory(directory);
  const stem = join(directory, randomUUID());
  writeAtomically(`${stem}.request`, JSON.stringify(request));
  try {
    for await (const _ of changesIn(directory, { intervalMs: LIFE_CHECK_MS, timeoutMs: ANSWER_TIMEOUT_MS })) {
      const wasOver = isOver();
      const answer: ControlAnswer | undefined = existsSync(`${stem}.answer`)
        ? JSON.parse(readFileSync(`${stem}.answer`, "utf8"))
        : undefined;
      if (answer?.status === "refused") throw new UserError(answer.error);
      if (answer || wasOver) return answer;
    }
    const isWithdrawn = unlessMissing(() => (unlinkSync(`${stem}.request`), true));
    const effect = isWithdrawn ? "Nothing was changed" : "See its status for whether it acted";
    throw new UserError(`The run's process does not answer. ${effect}; cancel stops a job in any case.`);
  } finally {
    for (const stage of ["request", "claimed", "answer"]) rmSync(`${stem}.${stage}`, { force: true });
  }
}
