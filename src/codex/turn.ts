import type { JsonObject } from "../base/json.ts";
import type { AgentObserver } from "../engine/backend.ts";
import type { ThreadItem, ThreadNotification } from "./protocol.ts";
import type { ToolTracker } from "./tool-calls.ts";
import { isAgentWork, isToolCall, isToolOutput } from "./transcript.ts";

/** Follows one turn: passes on the agent's work, and keeps its answer. */
export class TurnFollower {
  /** The last message that was meant as the answer and that no more work followed. */
  answer: string | undefined;
  hasModelResponded = false;
  hasCalledTools = false;
  #id: string | undefined;

  constructor(private readonly observer: AgentObserver, private readonly tools: ToolTracker) {}

  hear({ method, params }: ThreadNotification): void {
    switch (method) {
      case "turn/started":
        this.#id = params.turn.id;
        return;
      case "item/started":
        return this.tools.itemStarted(params.item);
      case "item/completed":
        return this.#itemCompleted(params.item);
      case "rawResponse/completed":
        this.hasModelResponded = true;
        return;
      case "rawResponseItem/completed":
        // Injected items come back too, under another turn's id.
        if (params.turnId === this.#id && isAgentWork(params.item)) this.#worked(params.item);
    }
  }

  #itemCompleted(item: ThreadItem): void {
    if (item.type !== "agentMessage") this.tools.itemCompleted(item);
    else if (item.phase !== "commentary" && item.delivery !== "async") this.answer = item.text;
  }

  #worked(item: JsonObject): void {
    const { internal_chat_message_metadata_passthrough: _, ...stored } = item;
    this.observer.item(stored);
    if (isToolOutput(item)) this.tools.modelWasTold(item);
    if (!isToolCall(item)) return;
    this.answer = undefined;
    this.hasCalledTools = true;
    this.tools.modelCalled(item);
  }
}
