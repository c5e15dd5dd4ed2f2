import type { Capabilities } from "../../backends/backend.ts";
import { pick } from "../../base/collections.ts";
import { invalidInput } from "../../base/errors.ts";
import { hashJson } from "../../base/hash.ts";
import type { SemanticOptions } from "../../journal/entries.ts";
import { sharedOptions } from "../../journal/identity.ts";
import { currentTree } from "../../journal/worktrees.ts";
import { allows, editingToolIn, serverToolsIn, type ToolRules, webToolIn } from "../../script/claude-tools.ts";
import type { AgentOptions } from "../../script/host.ts";
import type { Script } from "../../script/script.ts";
import { type Grants, worksIn } from "../../settings/grants.ts";
import type { Tier } from "../../settings/types.ts";
import type { Context } from "../context.ts";

/** A named profile for agents. */
export interface AgentType {
  instructions?: string;
  provider?: string;
  model?: string;
  effort?: string;
  /** It may not write, whatever the run grants. */
  isReadOnly: boolean;
  isolation?: "worktree";
  tools?: ToolRules;
  /** The fields of its file that have no effect here. */
  ignored?: string[];
}

/** The types in sight of the script at `file`. */
export interface TypeFinder {
  /** Whether a file defines it. */
  has(name: string, file: string | null): boolean;
  /** Throws a `WorkflowError` for one that is missing or broken. */
  get(name: string, file: string | null): AgentType;
}

/** What kind of agent a call gets. */
export interface Profile {
  semanticOpts: SemanticOptions;
  keyCapabilities: Capabilities | undefined;
  type: AgentType | undefined;
  hasReadOnlyType: true | undefined;
  isSearchBarred: true | undefined;
}

/** What an advisory name such as `opus` or `claude-haiku-4` stands for; undefined for a real model id. */
export function tierOf(model: string, tiers: Record<string, Tier>): Tier | undefined {
  const name = model.toLowerCase();
  if (Object.hasOwn(tiers, name)) return tiers[name];
  if (name !== "inherit" && !name.startsWith("claude-")) return undefined;
  return Object.entries(tiers).find(([tier]) => name.includes(tier))?.[1] ?? {};
}

/** What Claude Code runs for a call that names no model. Its own default depends on the sign-in. */
const CLAUDE_MODEL = "sonnet";

/**
 * Where a call runs, and on what. No provider means the run's, and no model likewise. A tier applies only on its own
 * provider: any other may really serve a name such as `claude-haiku-4`.
 */
export function routeOf(
  call: Pick<AgentOptions, "provider" | "model">,
  type: AgentType | undefined,
  tiers: Record<string, Tier>,
): Tier {
  const suitsType = !type?.provider || (call.provider ?? type.provider) === type.provider;
  const named = call.model ?? (suitsType ? type?.model : undefined) ?? "inherit";
  const tier = tierOf(named, tiers);
  const provider = call.provider ?? type?.provider ?? tier?.provider;
  const fitting = provider === tier?.provider ? tier : undefined;
  if (provider === undefined) return fitting ?? { model: named };
  const own = named.toLowerCase() === "inherit" ? undefined : named;
  const fallback = provider === "claude" ? own ?? CLAUDE_MODEL : fitting ? undefined : own;
  return { provider, model: fitting?.model ?? fallback, effort: fitting?.effort };
}

/** The type with this name, as a script sees it. With types turned off, a portable script gets a read-only agent. */
export function agentTypeFor(name: string, script: Script, grants: Grants, types: TypeFinder): AgentType {
  if (worksIn(grants.agentTypes, script.dialect)) return types.get(name, script.path);
  if (script.dialect === "portable") return { isReadOnly: name !== "general-purpose" };
  throw invalidInput(`The agent type ${JSON.stringify(name)} needs --agent-types enabled.`);
}

/** The rules of a type and of a call together. */
export function toolRulesOf(type: AgentType | undefined, disallowedTools: string[] = []): ToolRules {
  return { allowed: type?.tools?.allowed, disallowed: [...type?.tools?.disallowed ?? [], ...disallowedTools] };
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

/** What is left of the web and the MCP servers under `rules`. */
function narrowed(capabilities: Capabilities, rules: ToolRules): Capabilities {
  const kept = capabilities.mcpServers.flatMap((server) => {
    const [only, except] = [rules.allowed ?? ["*"], rules.disallowed].map((names) => serverToolsIn(names, server));
    if (except === "all" || !only!.length) return [];
    return { server, ...only !== "all" && { only }, ...except!.length > 0 && { except } };
  });
  const mcpTools = kept.filter(({ only, except }) => only || except);
  return {
    ...capabilities,
    webSearch: capabilities.webSearch && allows(rules, webToolIn),
    mcpServers: kept.map(({ server }) => server),
    ...mcpTools.length > 0 && { mcpTools },
  };
}

/** Resolves a call's options: they beat its type, which beats the run. Both can only narrow what the run grants. */
export function profileOf(
  options: AgentOptions,
  script: Script,
  context: Context,
  thread?: SemanticOptions["thread"],
): Profile {
  const { run, runtime, tiers, agentTypes } = context;
  const { agentType, key, schema, readOnly, disallowedTools, worktree: name } = options;
  const type = agentType === undefined ? undefined : agentTypeFor(agentType, script, runtime.grants, agentTypes);
  const { provider, model = runtime.model!, effort } = routeOf(options, type, tiers);
  const [isolation, rules] = [
    name === undefined ? options.isolation ?? type?.isolation : "worktree",
    toolRulesOf(type, disallowedTools),
  ];
  if (thread && isolation && name === undefined) {
    throw invalidInput(
      "A thread stays in one directory, so it cannot have a new worktree for each call. Give it worktree: name.",
    );
  }
  const hasReadOnlyType = type?.isReadOnly || !allows(rules, editingToolIn) || undefined;
  const under = (grants: Grants): Capabilities =>
    narrowed(capabilitiesOf(grants, isolation !== undefined, readOnly || hasReadOnlyType), rules);
  return {
    semanticOpts: sharedOptions({
      provider,
      model,
      effort: options.effort ?? type?.effort ?? effort ?? runtime.reasoningEffort,
      capabilities: under(runtime.grants),
      schemaHash: schema === undefined ? undefined : hashJson(schema),
      isolation,
      readOnly,
      worktree: name === undefined ? undefined : { name, tree: currentTree(run, name) },
      thread,
      agentType,
      // The rest of a type shows in the capabilities and the isolation.
      agentTypeHash: type && hashJson(pick(type, "instructions", "model", "effort", "isReadOnly")),
      key,
    }),
    keyCapabilities: runtime.keyGrants && under(runtime.keyGrants),
    type,
    hasReadOnlyType,
    isSearchBarred: !allows(rules, webToolIn) || undefined,
  };
}
