import { Buffer } from "node:buffer";
import { eventLogOf } from "../../jobs/workflow/events.ts";
import { isLaunchOf, newestLaunchOf, waitForRun } from "../../jobs/workflow/find.ts";
import type { Launch } from "../../jobs/workflow/job.ts";
import { workflowResult, workflowStatus } from "../../jobs/workflow/settle.ts";
import { cancelLaunch, controlLaunch } from "../../jobs/workflow/steering.ts";
import { plainLines } from "../../view/plain.ts";
import { type JobHandle, type Reading, WORKFLOW_TRUST } from "./job-handle.ts";
import { inToolTerms } from "./terms.ts";
import { bounded, pieceOf } from "./tool.ts";

const TAILED_EVENTS = 40;

/** The events after `since`, or else the last few, as readable lines. */
function tailEvents(launch: Launch, { bytes, since }: Reading): object {
  const log = eventLogOf(launch);
  let nextOffset = since ?? log.offsetOfLast(TAILED_EVENTS, () => true);
  let text = "";
  for (const { event, end } of log.read(nextOffset)) {
    const lines = plainLines(event).map((line) => `${bounded(line)}\n`).join("");
    if (text && Buffer.byteLength(text + lines) > bytes) return { text, nextOffset, hasMore: true };
    text += lines.slice(0, bytes);
    nextOffset = end;
  }
  return { text, nextOffset, hasMore: false };
}

/** The result itself if it fits, and otherwise a piece of its JSON that cannot pass for the whole. */
function resultPiece(text: string, { bytes, since = 0 }: Reading): object {
  const whole = Buffer.from(text);
  return since === 0 && whole.length <= bytes
    ? { result: JSON.parse(text) }
    : { resultPiece: pieceOf(whole, bytes, since) };
}

/** A workflow. A wait or a cancel goes on to the launch that has resumed it, if `mayReach` allows. */
export function workflowJob(launch: Launch, mayReach: (launch: Launch) => void): JobHandle {
  const reply = (status: object, rest: object = {}): object => ({
    job: bounded(inToolTerms(status)),
    ...rest,
    ...WORKFLOW_TRUST,
  });
  mayReach(launch);
  return {
    isOwnedBy: (owner) => isLaunchOf(owner, launch),
    async status(wait): Promise<object> {
      const reached = wait ? await waitForRun(launch, wait) : { launch, status: await workflowStatus(launch) };
      mayReach(reached.launch);
      return reply(reached.status, { timedOut: "waitTimedOut" in reached.status });
    },
    tail: async (reading) => reply(await workflowStatus(launch), { events: tailEvents(launch, reading) }),
    async result(reading, peek): Promise<object> {
      // The questions of a launch that has been carried on are no longer the open ones.
      const current = (await workflowStatus(launch)).state === "waiting" ? await newestLaunchOf(launch) : launch;
      mayReach(current);
      const { status, text } = await workflowResult(current, { peek });
      return reply(status, text === null ? {} : resultPiece(text, reading));
    },
    async control(request): Promise<object> {
      const newest = await newestLaunchOf(launch);
      mayReach(newest);
      return bounded(await controlLaunch(newest, request));
    },
    async cancel(): Promise<object> {
      const newest = await newestLaunchOf(launch);
      mayReach(newest);
      const cancellation = await cancelLaunch(newest);
      return reply(await workflowStatus(newest), { cancellation: bounded(cancellation) });
    },
  };
}
