import { didYouMean } from "../../base/names.ts";
import { ModelCatalog } from "../codex/models.ts";
import type { Greeting } from "./protocol.ts";

type Listed = NonNullable<Greeting["models"]>[number];

/** Checks models and efforts, because Claude Code sends on any model, and takes an unknown effort for its default. */
export class ClaudeModels {
  /** @param defaultModel What the user's Claude Code would use by itself. */
  constructor(private readonly listed: Listed[], readonly defaultModel: string) {}

  /** The names that it offers, such as `sonnet`. */
  get names(): string[] {
    return this.listed.map(({ value }) => value);
  }

  /** Why `model` cannot be used. */
  modelProblem(model: string): string | undefined {
    if (model === this.defaultModel || this.#entryFor(model)) return undefined;
    const names = [...new Set([...this.names, ...this.listed.flatMap(({ resolvedModel }) => resolvedModel ?? [])])];
    return `Claude Code has no model ${JSON.stringify(model)}.${didYouMean(model, names)} It has ${names.join(", ")}.`;
  }

  /** `effort` if `model` takes it, or else the nearest one that it takes. Undefined if it takes none. */
  nearestEffort(model: string, effort: string): string | undefined {
    const efforts = this.#entryFor(model)?.supportedEffortLevels ?? [];
    const supportedReasoningEfforts = efforts.map((reasoningEffort) => ({ reasoningEffort }));
    const catalog = new ModelCatalog([{ model, isDefault: true, supportedReasoningEfforts }], {
      model,
      model_provider: null,
    });
    return efforts.length ? catalog.nearestEffort(model, effort) : undefined;
  }

  /** Only the newest of each family is listed, so the id of another release counts as its family. */
  #entryFor(model: string): Listed | undefined {
    const plain = (name = ""): string => name.replace(/\[1m\]$/, "");
    const family = /claude-([a-z]+)-\d/.exec(model)?.[1];
    return this.listed.find(({ value, resolvedModel }) =>
      [value, resolvedModel].some((name) => name && plain(name) === plain(model))
    ) ??
      this.listed.find(({ value }) => plain(value) === family);
  }
}
