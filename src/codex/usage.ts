import type { TokenUsage } from "../engine/backend.ts";
import type { ThreadNotification } from "./protocol.ts";

function combine(a: TokenUsage, b: TokenUsage, sign: 1 | -1): TokenUsage {
  const count = (key: keyof TokenUsage): number => Math.max(0, a[key] + sign * b[key]);
  return {
    inputTokens: count("inputTokens"),
    cachedInputTokens: count("cachedInputTokens"),
    outputTokens: count("outputTokens"),
    reasoningOutputTokens: count("reasoningOutputTokens"),
  };
}

const NOTHING: TokenUsage = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0, reasoningOutputTokens: 0 };

/**
 * Counts each token of a thread once. A response's own count comes at once, but is experimental. The thread's total is
 * stable protocol, but waits for the response's tool calls, which an interrupted agent never finishes.
 */
export class UsageMeter {
  #counted = NOTHING;

  /** The tokens that `notification` is the first to tell of. */
  newUsage({ method, params }: ThreadNotification): TokenUsage | undefined {
    let usage = NOTHING;
    if (method === "rawResponse/completed" && params.usage) usage = combine(NOTHING, params.usage, 1);
    if (method === "thread/tokenUsage/updated") usage = combine(params.tokenUsage.total, this.#counted, -1);
    if (!usage.inputTokens && !usage.outputTokens) return undefined;
    this.#counted = combine(this.#counted, usage, 1);
    return usage;
  }
}
