import type { AgentBackend, ModelChoices } from "../backends/backend.ts";
import { capabilitiesOf, tierOf } from "../engine/profile.ts";
import type { Script } from "../script/script.ts";
import type { RunPlan } from "./request.ts";

/** The run's own model, with the name of a tier replaced by what it stands for. */
export function runModel({ model, tiers }: RunPlan): string | undefined {
  // A custom provider may really serve `claude-*`, so on the command line that is an id.
  const tier = model && !model.startsWith("claude-") ? tierOf(model, tiers) : undefined;
  return tier ? tier.model : model;
}

function choicesOf(plan: RunPlan, { agentSites }: Script): ModelChoices {
  const named = agentSites.flatMap(({ model }) =>
    model === undefined ? [] : (tierOf(model, plan.tiers) ?? { model }).model ?? []
  );
  const { reasoningEffort: effort, agentMcp: mcpServers } = plan.options;
  return {
    model: runModel(plan),
    effort,
    otherModels: [...new Set(named)],
    mcpServers,
    capabilities: capabilitiesOf(plan.options),
  };
}

/** Returns what readies the backend and gives the run's model. It does so once, unless that fails. */
export function preparer(
  backend: AgentBackend,
  plan: RunPlan,
  script: Script,
  signal: AbortSignal,
): () => Promise<string> {
  let prepared: Promise<string> | undefined;
  return () =>
    prepared ??= backend.prepare(choicesOf(plan, script), signal).catch((error) => {
      prepared = undefined;
      throw error;
    });
}
