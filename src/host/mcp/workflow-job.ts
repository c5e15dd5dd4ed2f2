import { Buffer } from "node:buffer";
import { cancelWorkflowJob } from "../../jobs/workflow/cancel.ts";
import type { WorkflowJob } from "../../jobs/workflow/job.ts";
import { offsetOfLast, progressSize, readLines } from "../../jobs/workflow/progress-log.ts";
import { workflowResult } from "../../jobs/workflow/result.ts";
import { waitForWorkflow, workflowStatus } from "../../jobs/workflow/settle.ts";
import { plainLines } from "../../view/plain.ts";
import type { JobHandle, Reading } from "./job-handle.ts";
import { bounded, WORKFLOW_TRUST } from "./tool.ts";

const TAILED_EVENTS = 40;

/** The events after `since`, or else the last few, as readable lines. */
function tailEvents({ progressPath }: WorkflowJob, { bytes, since }: Reading): object {
  const size = progressSize(progressPath);
  let nextOffset = since ?? offsetOfLast(progressPath, TAILED_EVENTS, () => true);
  let text = "";
  for (const { event, end } of readLines(progressPath, nextOffset, size)) {
    const lines = (event ? plainLines(event) : []).map((line) => `${bounded(line)}\n`).join("");
    if (text && Buffer.byteLength(text + lines) > bytes) break;
    text += lines.slice(0, bytes);
    nextOffset = end;
  }
  return { text, nextOffset, hasMore: nextOffset < size };
}

/** The result itself if it fits, and otherwise a piece of its JSON that cannot pass for the whole. */
function resultPiece(text: string, { bytes, since = 0 }: Reading): object {
  const whole = Buffer.from(text);
  if (since === 0 && whole.length <= bytes) return { result: JSON.parse(text) };
  let end = Math.min(since + bytes, whole.length);
  // The piece ends after a whole character.
  while ((whole[end]! & 0xc0) === 0x80) end++;
  const piece = whole.toString("utf8", since, end);
  return { resultPiece: { text: piece, nextOffset: end, totalBytes: whole.length, hasMore: end < whole.length } };
}

/** A background workflow. */
export function workflowJob(job: WorkflowJob): JobHandle {
  const reply = (status: object, rest: object = {}): object => ({ job: bounded(status), ...rest, ...WORKFLOW_TRUST });
  return {
    directory: job.directory,
    async status(wait): Promise<object> {
      const status = wait ? await waitForWorkflow(job, wait) : await workflowStatus(job);
      return reply(status, { timedOut: "waitTimedOut" in status });
    },
    tail: async (reading) => reply(await workflowStatus(job), { events: tailEvents(job, reading) }),
    async result(reading, peek): Promise<object> {
      const { status, text } = await workflowResult(job, { peek });
      return reply(status, text === null ? {} : resultPiece(text, reading));
    },
    async cancel(): Promise<object> {
      const cancellation = await cancelWorkflowJob(job);
      return reply(await workflowStatus(job), { cancellation: bounded(cancellation) });
    },
  };
}
