// What Codex says of tokens, and of the plan's quota.
import type { RateLimits, ThreadNotification } from "../../codex/protocol.ts";
import { addUsage, NO_USAGE, type QuotaWindow, type TokenUsage, totalTokens } from "../backend.ts";

/** The tokens of `total` that are not yet `counted`. */
export function beyond(total: TokenUsage, counted: TokenUsage): TokenUsage {
  const count = (key: keyof TokenUsage): number => Math.max(0, (total[key] ?? 0) - (counted[key] ?? 0));
  return {
    inputTokens: count("inputTokens"),
    cachedInputTokens: count("cachedInputTokens"),
    cacheWriteInputTokens: count("cacheWriteInputTokens"),
    outputTokens: count("outputTokens"),
    reasoningOutputTokens: count("reasoningOutputTokens"),
  };
}

/**
 * Counts each token of a thread once. A response's own count comes at once, but is experimental. The thread's total is
 * stable protocol, but waits for the response's tool calls, which an interrupted agent never finishes.
 */
export class UsageMeter {
  #counted = NO_USAGE;

  /** The tokens that `notification` is the first to tell of. Null if it ends a response whose cost is not given. */
  newUsage({ method, params }: ThreadNotification): TokenUsage | null | undefined {
    let usage = NO_USAGE;
    if (method === "rawResponse/completed") usage = beyond(params.usage ?? NO_USAGE, NO_USAGE);
    if (method === "thread/tokenUsage/updated") usage = beyond(params.tokenUsage.total, this.#counted);
    if (!totalTokens(usage)) return method === "rawResponse/completed" ? null : undefined;
    this.#counted = addUsage(this.#counted, usage);
    return usage;
  }
}

/** The windows of a limit. Some models have a limit of their own, beside the plan's. */
export function windowsOf(limits: RateLimits): QuotaWindow[] {
  const owner = (limits.limitId ?? "codex") === "codex" ? "" : `${limits.limitId} `;
  return (["primary", "secondary"] as const).flatMap((name) => {
    if (!limits[name]) return [];
    const { usedPercent, windowDurationMins: minutes, resetsAt } = limits[name];
    return { name: owner + name, usedPercent, minutes, resetsAt: resetsAt && resetsAt * 1000 };
  });
}
