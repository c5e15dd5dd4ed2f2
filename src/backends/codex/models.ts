import { invalidInput } from "../../base/errors.ts";
import { didYouMean } from "../../base/names.ts";
import type { AppServerClient } from "../../codex/client.ts";
import type { CatalogModel, CodexConfig, Requests } from "../../codex/protocol.ts";
import { EFFORTS } from "../../script/host.ts";

const EFFORT_ORDER: readonly string[] = EFFORTS;

/** Every model that Codex lists, hidden ones included. */
export async function listModels(client: AppServerClient): Promise<CatalogModel[]> {
  const models: CatalogModel[] = [];
  let cursor: string | null = null;
  do {
    const page: Requests["model/list"]["result"] = await client.request("model/list", { includeHidden: true, cursor });
    models.push(...page.data);
    cursor = page.nextCursor;
  } while (cursor);
  return models;
}

/** Checks models and efforts, because Codex sends on whatever it is given. */
export class ModelCatalog {
  constructor(
    private readonly models: CatalogModel[],
    private readonly config: Pick<CodexConfig, "model" | "model_provider">,
  ) {}

  /** The model that the user's Codex would use by itself. */
  defaultModel(): string {
    const model = this.config.model ?? (this.models.find(({ isDefault }) => isDefault) ?? this.models[0])?.model;
    if (model === undefined) throw invalidInput("Codex lists no models. Name one with --model.");
    return model;
  }

  /** The efforts that `model` takes; empty when the catalog does not say. */
  efforts(model: string): string[] {
    const entry = this.models.find((candidate) => candidate.model === model);
    return entry?.supportedReasoningEfforts.map(({ reasoningEffort }) => reasoningEffort) ?? [];
  }

  /** Why `model` cannot be used. The catalog cannot speak for a custom provider, nor overrule the user's own config. */
  modelProblem(model: string): string | undefined {
    const names = this.models.map((entry) => entry.model);
    const isCustomProvider = (this.config.model_provider ?? "openai") !== "openai";
    if (isCustomProvider || model === this.config.model || names.includes(model)) return undefined;
    return `Codex has no model ${JSON.stringify(model)}.${didYouMean(model, names)} It has ${names.join(", ")}.`;
  }

  /** Why `model` cannot work at `effort`. */
  effortProblem(model: string, effort: string): string | undefined {
    const efforts = this.efforts(model);
    if (!efforts.length || efforts.includes(effort)) return undefined;
    return `The model ${model} has no reasoning effort "${effort}". Pass --reasoning-effort with one of ${
      efforts.filter((known) => EFFORT_ORDER.includes(known)).join(", ")
    }.`;
  }

  /** `effort` if `model` takes it, or else the nearest one that it takes: the cheaper of two as near. */
  nearestEffort(model: string, effort: string): string {
    if (!this.effortProblem(model, effort)) return effort;
    const efforts = this.efforts(model);
    const wanted = EFFORT_ORDER.includes(effort) ? EFFORT_ORDER.indexOf(effort) : EFFORT_ORDER.length;
    const distance = (candidate: string): number => Math.abs(EFFORT_ORDER.indexOf(candidate) - wanted);
    const ranked = EFFORT_ORDER.filter((known) => efforts.includes(known)).sort((a, b) => distance(a) - distance(b));
    return ranked[0] ?? efforts[0]!;
  }
}
