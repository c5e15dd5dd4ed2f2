import type { Capabilities } from "../../backends/backend.ts";
import { invalidInput } from "../../base/errors.ts";
import { hashJson } from "../../base/hash.ts";
import { didYouMean } from "../../base/names.ts";
import type { SemanticOptions } from "../../journal/entries.ts";
import { sharedOptions } from "../../journal/identity.ts";
import type { AgentOptions } from "../../script/host.ts";
import type { Dialect } from "../../script/script.ts";
import type { Grants } from "../../settings/grants.ts";
import type { Tier } from "../../settings/types.ts";
import type { AgentType, Context } from "../context.ts";

const READ_ONLY_TYPES = ["explore", "plan"];
const DEFAULT_TYPE = "general-purpose";

/** What kind of agent a call gets. */
export interface Profile {
  semanticOpts: SemanticOptions;
  keyCapabilities: Capabilities | undefined;
  instructions: string | undefined;
  hasReadOnlyType: true | undefined;
  notice: string | undefined;
}

/** What an advisory name such as `opus` or `claude-haiku-4` stands for; undefined for a real model id. */
export function tierOf(model: string, tiers: Record<string, Tier>): Tier | undefined {
  const name = model.toLowerCase();
  if (Object.hasOwn(tiers, name)) return tiers[name];
  if (name !== "inherit" && !name.startsWith("claude-")) return undefined;
  return Object.entries(tiers).find(([tier]) => name.includes(tier))?.[1] ?? {};
}

/** The type with this name. Without one, a portable script gets a read-only agent and a notice; any other, an error. */
export function agentTypeFor(
  name: string,
  dialect: Dialect,
  grants: Grants,
  agentTypes: Context["agentTypes"],
): { type: AgentType; notice?: string } {
  const isAllowed = grants.agentTypes === "enabled";
  const isAlwaysReadOnly = READ_ONLY_TYPES.includes(name.toLowerCase());
  const type = isAllowed ? agentTypes.get(name.toLowerCase()) : undefined;
  if (type) return { type: { ...type, isReadOnly: type.isReadOnly || isAlwaysReadOnly } };
  if (name === DEFAULT_TYPE && (isAllowed || dialect === "portable")) return { type: { isReadOnly: false } };
  if (isAllowed && isAlwaysReadOnly) return { type: { isReadOnly: true } };

  const problem = isAllowed
    ? `There is no agent type ${JSON.stringify(name)}.${didYouMean(name, agentTypes.keys())}`
    : `The agent type ${JSON.stringify(name)} needs --agent-types enabled.`;
  if (dialect === "ultracode") throw invalidInput(problem);
  return { type: { isReadOnly: true }, notice: `${problem} A read-only default agent takes its place.` };
}

/** What `grants` let an agent do, in the project or in a worktree of its own. */
export function capabilitiesOf(grants: Grants, isIsolated = false, isReadOnly = false): Capabilities {
  const { agentFileWrite, agentNetwork, agentWebSearch, agentRead, agentMcp: mcpServers } = grants;
  const canWrite = isIsolated ? agentFileWrite !== "disabled" : agentFileWrite === "workspace";
  const write = !canWrite ? "none" : isIsolated ? "worktree" : "workspace";
  return {
    write: isReadOnly ? "none" : write,
    network: agentNetwork === "enabled",
    ...Array.isArray(agentNetwork) && { hosts: agentNetwork },
    ...agentRead?.length ? { read: agentRead } : {},
    webSearch: agentWebSearch === "enabled",
    mcpServers,
  };
}

/** Resolves a call's options: they beat its type, which beats the run. A type can only narrow what the run grants. */
export function profileOf(options: AgentOptions, dialect: Dialect, context: Context): Profile {
  const { runtime, tiers, agentTypes } = context;
  const { agentType, isolation, key, schema, readOnly } = options;
  const typed = agentType === undefined ? undefined : agentTypeFor(agentType, dialect, runtime.grants, agentTypes);
  const type = typed?.type;
  const model = options.model ?? type?.model ?? "inherit";
  const tier = tierOf(model, tiers);
  const under = (grants: Grants): Capabilities =>
    capabilitiesOf(grants, isolation !== undefined, readOnly || type?.isReadOnly);
  return {
    semanticOpts: sharedOptions({
      model: tier ? tier.model ?? runtime.model! : model,
      effort: options.effort ?? type?.effort ?? tier?.effort ?? runtime.reasoningEffort,
      capabilities: under(runtime.grants),
      schemaHash: schema === undefined ? undefined : hashJson(schema),
      isolation,
      readOnly,
      agentType,
      agentTypeHash: type && hashJson(type),
      key,
    }),
    keyCapabilities: runtime.keyGrants && under(runtime.keyGrants),
    instructions: type?.instructions,
    hasReadOnlyType: type?.isReadOnly || undefined,
    notice: typed?.notice,
  };
}
