import { addUsage, NO_USAGE, type QuotaWindow, type TokenUsage } from "../backend.ts";
import { beyond } from "../codex/usage.ts";
import type { ClaudeEvent, LimitInfo, ModelUsage, ResponseUsage } from "./protocol.ts";

function usageOf(usage: ModelUsage): TokenUsage {
  return {
    inputTokens: usage.inputTokens + usage.cacheReadInputTokens + usage.cacheCreationInputTokens,
    cachedInputTokens: usage.cacheReadInputTokens,
    cacheWriteInputTokens: usage.cacheCreationInputTokens,
    outputTokens: usage.outputTokens,
    reasoningOutputTokens: usage.thinkingTokens ?? 0,
  };
}

/** The counts at the end of a stream may leave out, or give as 0, what its start has told. */
function responseUsage(start: ResponseUsage = {}, end: ResponseUsage = {}): TokenUsage {
  return usageOf({
    inputTokens: end.input_tokens || start.input_tokens || 0,
    cacheReadInputTokens: end.cache_read_input_tokens || start.cache_read_input_tokens || 0,
    cacheCreationInputTokens: end.cache_creation_input_tokens || start.cache_creation_input_tokens || 0,
    outputTokens: end.output_tokens ?? 0,
    thinkingTokens: end.output_tokens_details?.thinking_tokens,
  });
}

/**
 * Counts each token of a process once. A response's own count comes as it ends. The total at the end of a turn adds
 * searches, summaries and responses that were cut short.
 */
export class UsageMeter {
  #counted = NO_USAGE;
  #start: ResponseUsage | undefined;

  /** The tokens that `event` is the first to tell of; null for a response that has no counts. */
  newUsage(event: ClaudeEvent): TokenUsage | null | undefined {
    if (event.type === "result") {
      const total = Object.values(event.modelUsage ?? {}).map(usageOf).reduce(addUsage, NO_USAGE);
      return this.#count(beyond(total, this.#counted));
    }
    if (event.type !== "stream_event") return undefined;
    const { type, message, usage, delta } = event.event;
    if (type === "message_start") this.#start = message?.usage;
    // With no reason, this is Claude Code closing a stream that it cut.
    if (type === "message_delta" && delta?.stop_reason) return this.#count(responseUsage(this.#start, usage)) ?? null;
  }

  #count(usage: TokenUsage): TokenUsage | undefined {
    this.#counted = addUsage(this.#counted, usage);
    return usage.inputTokens || usage.outputTokens ? usage : undefined;
  }
}

/** The windows of a subscription. */
export function windowsOf({ unifiedWindows = {} }: LimitInfo): QuotaWindow[] {
  return Object.entries(unifiedWindows).flatMap(([name, { utilization, resetsAt }]) => {
    if (typeof utilization !== "number") return [];
    const minutes = name === "five_hour" ? 300 : name.startsWith("seven_day") ? 7 * 24 * 60 : null;
    return { name, usedPercent: Math.round(utilization * 100), minutes, resetsAt: resetsAt ? resetsAt * 1000 : null };
  });
}
