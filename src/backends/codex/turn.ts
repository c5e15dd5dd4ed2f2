import type { JsonObject } from "../../base/json.ts";
import type { ThreadNotification, TurnError } from "../../codex/protocol.ts";
import type { AgentObserver } from "../backend.ts";
import { isTruncation } from "./failures.ts";
import { couldBeAnswer, isAgentWork, isToolCall, isToolOutput, textOf } from "./items.ts";
import type { ToolTracker } from "./tool-calls.ts";
import { ANSWERED, compactionMark, WITHDRAWN } from "./transcript.ts";

/** What Codex tells the model before it tries a filtered response again. That first retry sends us no error. */
const FILTER_GUIDANCE = "<content_filter_guidance>";

/** Hears what a turn brings. */
export interface TurnListener extends Pick<AgentObserver, "activity"> {
  /** Codex has added our message to the conversation. */
  heard(): void;
  /** An item or a mark for the transcript. */
  record(item: JsonObject): void;
  /** A fault that Codex is about to retry by itself. */
  retrying(error: TurnError): void;
}

/** Follows one turn: passes on the agent's work, and keeps its answer. */
export class TurnFollower {
  /** The last message that could be the answer and that no more work followed. */
  answer: string | undefined;
  /** Whether that is known to be the whole answer, whatever becomes of the turn. */
  isAnswered = false;
  hasModelResponded = false;
  #id: string | undefined;
  #isStreaming = false;
  readonly #openCalls = new Set<unknown>();
  readonly #openHooks = new Set<string>();
  /** The summary so far, while Codex compacts the conversation. */
  #summary: string | undefined;

  constructor(private readonly listener: TurnListener, private readonly tools: ToolTracker) {}

  hear(notification: ThreadNotification): void {
    const { method, params } = notification;
    if (method === "error") return this.#faulted(params.error, params.willRetry);
    this.#follow(notification);
    // A command that runs on in the background says nothing of the model.
    if ("item" in params && params.item.type === "commandExecution") return;
    this.listener.activity(this.#openHooks.size > 0 || (this.#openCalls.size > 0 && !this.#isStreaming));
  }

  #follow({ method, params }: ThreadNotification): void {
    switch (method) {
      case "turn/started":
        this.#id = params.turn.id;
        return this.tools.turnStarted();
      case "hook/started":
        return void (params.run.executionMode === "sync" && this.#openHooks.add(params.run.id));
      case "hook/completed":
        return void this.#openHooks.delete(params.run.id);
      case "item/started":
        if (params.item.type === "contextCompaction") this.#summary = "";
        return;
      case "item/completed":
        return this.#itemCompleted(params.item.type);
      case "rawResponse/completed":
        this.hasModelResponded = true;
        this.#isStreaming = false;
        return this.#confirmAnswer();
      case "rawResponseItem/completed":
        // Injected items come back too, under another turn's id.
        if (params.turnId === this.#id) this.#added(params.item);
    }
  }

  #itemCompleted(type: string): void {
    if (type === "userMessage") this.listener.heard();
    if (type === "hookPrompt") this.#withdrawAnswer();
    if (type !== "contextCompaction") return;
    this.listener.record(compactionMark(this.#summary ?? ""));
    this.#summary = undefined;
  }

  #added({ internal_chat_message_metadata_passthrough: _, ...item }: JsonObject): void {
    if (item.role === "developer" && textOf(item.content).startsWith(FILTER_GUIDANCE)) {
      const message = "Incomplete response returned, reason: content_filter";
      return this.#faulted({ message, codexErrorInfo: null, additionalDetails: null }, true);
    }
    if (!isAgentWork(item)) return;
    if (this.#summary !== undefined) return void (this.#summary += item.role ? textOf(item.content) : "");
    if (isToolOutput(item)) {
      this.#openCalls.delete(item.call_id);
      this.tools.modelWasTold(item);
      return this.listener.record(item);
    }
    this.#isStreaming = true;
    if (isToolCall(item) || couldBeAnswer(item) || item.status === "incomplete") this.#withdrawAnswer();
    this.listener.record(item);
    if (isToolCall(item)) {
      this.#openCalls.add(item.call_id);
      this.tools.modelCalled(item);
    } else if (couldBeAnswer(item) && !this.#openCalls.size) {
      this.answer = textOf(item.content);
      if (item.phase === "final_answer") this.#confirmAnswer();
    }
  }

  #faulted(error: TurnError, willRetry: boolean): void {
    this.#isStreaming = false;
    if (isTruncation(error)) this.#withdrawAnswer();
    if (willRetry) this.listener.retrying(error);
  }

  #confirmAnswer(): void {
    if (this.answer === undefined || this.isAnswered) return;
    this.isAnswered = true;
    this.listener.record(ANSWERED);
  }

  #withdrawAnswer(): void {
    if (this.isAnswered) this.listener.record(WITHDRAWN);
    this.answer = undefined;
    this.isAnswered = false;
  }
}
