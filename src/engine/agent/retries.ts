import { setTimeout as sleep } from "node:timers/promises";
import { AgentError } from "../../backends/backend.ts";
import { WorkflowError } from "../../base/errors.ts";
import type { Context } from "../context.ts";
import { backoffMs } from "../throttle.ts";
import type { Conversation } from "./conversation.ts";
import { Stall } from "./watchdog.ts";

/** Retries in a row that get no further before an agent is given up. */
const MAX_RETRIES = 5;
const LIMITS_AT_FRONT = 3;

/** An agent's place among those that may run. */
export interface Slot {
  /** Gives the slot up, and after `delayMs` waits for another. */
  requeue(place: "first" | "last", delayMs: number): Promise<void>;
}

function givenUp(error: AgentError, message: string): WorkflowError {
  return new WorkflowError(error instanceof Stall ? "workflow_agent_stalled" : "workflow_agent_failed", message);
}

/**
 * Tries an agent until it answers, or fails for a reason of its own. What would fail every agent stops the run instead,
 * so that the script never sees it and a resume finds the agent unfinished.
 */
export async function untilAnswered(
  context: Context,
  conversation: Conversation,
  slot: Slot,
  signal: AbortSignal,
): Promise<string> {
  const [{ options }, { throttle, quota }] = [context, conversation.lane];
  const stopRun = (error: WorkflowError): WorkflowError => (context.stop(error), error);
  let [failuresInARow, limitsMet] = [0, 0];
  const { call } = conversation;
  let unexplained: AgentError | undefined;
  while (true) {
    const [{ round }, { finishedToolCalls, responses }] = [throttle, conversation];
    let isProbing = unexplained !== undefined || failuresInARow === MAX_RETRIES;
    try {
      await quota.admit();
      if (isProbing) await conversation.probe(signal);
      if (unexplained) throw new WorkflowError("workflow_agent_terminal", unexplained.message);
      isProbing = false;
      return await conversation.try(signal);
    } catch (error) {
      if (!(error instanceof AgentError)) throw error;
      const { kind, message } = error;
      if (kind === "fatal") throw stopRun(new WorkflowError("workflow_agent_terminal", message));
      if (isProbing && (kind === "terminal" || kind === "unexplained")) {
        const advice = "Even a trivial request is refused, so no agent can work. Mend the cause, and resume";
        throw stopRun(new WorkflowError("workflow_agent_terminal", `${advice}: ${message}`));
      }
      if (kind === "terminal") throw new WorkflowError("workflow_agent_terminal", message);
      if (kind === "unexplained") {
        [unexplained, failuresInARow] = [error, 0];
        continue;
      }
      if (kind === "transient") {
        if (isProbing && failuresInARow === MAX_RETRIES) {
          throw stopRun(givenUp(error, `The provider stays down; resume when it is back. ${message}`));
        }
        failuresInARow = conversation.finishedToolCalls > finishedToolCalls ? 1 : failuresInARow + 1;
        if (failuresInARow > MAX_RETRIES) throw givenUp(error, `${message} It was retried ${call.retries} times.`);
        const delayMs = backoffMs(options.retryDelayMs, failuresInARow);
        conversation.noteRetry(message, delayMs);
        // It keeps its slot, so that an outage does not draw in every queued agent.
        await sleep(delayMs, undefined, { signal });
      } else {
        limitsMet = conversation.responses > responses ? 1 : limitsMet + 1;
        const wait = throttle.limited(round, error, limitsMet);
        if (wait instanceof WorkflowError) throw stopRun(wait);
        conversation.noteRetry(message, wait);
        // One that is limited again and again may be too large ever to pass, and must not keep the others out.
        await slot.requeue(
          kind === "usage_limit" || limitsMet <= LIMITS_AT_FRONT ? "first" : "last",
          kind === "usage_limit" ? 0 : wait,
        );
      }
    }
  }
}
