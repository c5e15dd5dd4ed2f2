// The part of the fold that keeps what a run has cost, over all its attempts.
import type { QuotaWindow, TokenUsage } from "../backends/backend.ts";
import type { Fact } from "./entries.ts";
import type { Cost, QuotaUse, Tokens } from "./terms.ts";

function noTokens(): Tokens {
  return { uncached: 0, cacheWritten: 0, cached: 0, output: 0, reasoning: 0, unknownResponses: 0 };
}

function entryFor<Key>(table: Map<Key, Tokens>, key: Key): Tokens {
  return table.get(key) ?? table.set(key, noTokens()).get(key)!;
}

/** What `--max-tokens` counts: all but what was read from the cache. */
export function freshTokens({ uncached, cacheWritten, output, reasoning }: Tokens): number {
  return uncached + cacheWritten + output + reasoning;
}

/** What people call a window, such as "5-hour window". */
export function windowName({ name, minutes }: QuotaWindow): string {
  if (!minutes) return `${name} window`;
  const [size, unit] = ([[1440, "day"], [60, "hour"], [1, "minute"]] as const).find(([size]) => minutes >= size) ??
    [1, "minute"];
  return `${name.replace(/\S+$/, "")}${Math.round(minutes / size)}-${unit} window`;
}

/** A run's tokens, and its plan's windows. */
export class Spend {
  readonly total: Tokens = noTokens();
  readonly windows = new Map<string, QuotaUse>();
  /** The windows that this attempt has heard of. What moved between attempts was not the run's doing. */
  readonly heard = new Set<string>();
  readonly #byModel = new Map<string, Tokens>();
  readonly #byPhase = new Map<string | null, Tokens>();

  /** Counts one response of this agent. */
  add({ phase, semanticOpts }: Fact<"workflow.agent.started">, usage: TokenUsage, isUnknown = false): void {
    const { inputTokens, cachedInputTokens, cacheWriteInputTokens = 0, outputTokens, reasoningOutputTokens } = usage;
    const model = JSON.stringify({ provider: semanticOpts.provider ?? null, model: semanticOpts.model });
    for (const tokens of [this.total, entryFor(this.#byModel, model), entryFor(this.#byPhase, phase)]) {
      tokens.uncached += Math.max(0, inputTokens - cachedInputTokens - cacheWriteInputTokens);
      tokens.cacheWritten += cacheWriteInputTokens;
      tokens.cached += cachedInputTokens;
      tokens.output += Math.max(0, outputTokens - reasoningOutputTokens);
      tokens.reasoning += reasoningOutputTokens;
      tokens.unknownResponses += Number(isUnknown);
    }
  }

  /** Takes a new report of a window. One that has fallen was reset. */
  follow(window: QuotaWindow): void {
    const { name, usedPercent } = window;
    const last = this.windows.get(name);
    const before = !this.heard.has(name) ? usedPercent : usedPercent < last!.usedPercent ? 0 : last!.usedPercent;
    this.windows.set(name, { ...window, movedPercent: (last?.movedPercent ?? 0) + usedPercent - before });
    this.heard.add(name);
  }

  /** As plain JSON. */
  get cost(): Cost {
    return {
      total: { ...this.total },
      byModel: [...this.#byModel].map(([model, tokens]) => ({ ...JSON.parse(model), ...tokens })),
      byPhase: [...this.#byPhase].map(([phase, tokens]) => ({ phase, ...tokens })),
    };
  }
}
