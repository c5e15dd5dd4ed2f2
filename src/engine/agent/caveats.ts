// The ways in which an agent is not what its script meant. The launch says those that the text shows; a call, the rest.
import { allows, editingToolIn, webToolIn, wordsCallingFor } from "../../script/claude-tools.ts";
import type { HostCall } from "../../script/host.ts";
import { ignoredOptionNotice } from "../../script/sandbox/arguments.ts";
import type { AgentShape, Demand, Position, Script } from "../../script/script.ts";
import { flagFor, GRANTED_BY, type Grants, worksIn } from "../../settings/grants.ts";
import type { Tier } from "../../settings/types.ts";
import { type AgentType, type Profile, toolRulesOf } from "./profile.ts";

/** Tools that can be withheld, or that no agent has. */
const WITHHELD =
  /^(\*|mcp__.*|Web(Search|Fetch)|(Multi|Notebook)?Edit|Write|Task|Agent|Skill|AskUserQuestion|Todo\w+)$/i;

const BUILDER = /implement|fixer|builder|coder|developer|migrat|refactor/i;

/** What is said of a type that does not act in full. */
export function typeNotices(name: string, type: AgentType, { dialect }: Script, grants: Grants): string[] {
  const subject = `The agent type ${JSON.stringify(name)}`;
  if (type.ignored?.length) return [`${subject} sets ${type.ignored.join(", ")}, which has no effect here.`];
  return type.isReadOnly && !worksIn(grants.agentTypes, dialect)
    ? [`${subject} is turned off by --agent-types disabled. A read-only default agent takes its place.`]
    : [];
}

/** What an agent of this shape and type counts on. */
export function demandsOf(
  shape: Pick<AgentShape, "isIsolated" | "mayShare" | "isReadOnly" | "disallowedTools">,
  name = "",
  type?: AgentType,
): Omit<Demand, keyof Position>[] {
  const rules = toolRulesOf(type, shape.disallowedTools);
  const subject = `the agent type ${JSON.stringify(name)}`;
  const [editor, searcher] = [editingToolIn(rules.allowed), webToolIn(rules.allowed)];
  const canWrite = !shape.isReadOnly && !type?.isReadOnly && allows(rules, editingToolIn);
  const writesInPlace = canWrite && shape.mayShare && !type?.isolation;
  return [
    canWrite && shape.isIsolated && { need: "worktree", why: "an agent gets a worktree" },
    canWrite && !shape.isIsolated && type?.isolation && { need: "worktree", why: `${subject} gets a worktree` },
    writesInPlace && editor && { need: "write", why: `${subject} lists ${editor}` },
    writesInPlace && !editor && BUILDER.test(name) && { need: "write", why: `${subject} seems to edit`, isGuess: true },
    searcher && allows(rules, webToolIn) && { need: "search", why: `${subject} lists ${searcher}` },
  ].filter((demand) => typeof demand === "object");
}

/** What a portable script's call counts on and lacks, where its text did not show that. */
function unforeseen({ prompt, options }: HostCall<"agent">, profile: Profile, script: Script): string[] {
  const { agentType, worktree, isolation = worktree, readOnly: isReadOnly = false, disallowedTools = [] } = options;
  const { type, isSearchBarred, semanticOpts: { capabilities: { write, webSearch } } } = profile;
  const isTypeShown = script.agentShapes.some(({ types }) => types.includes(agentType!));
  const isWorktreeShown = script.agentShapes.some(({ isIsolated }) => isIsolated);
  const shape = { isIsolated: isolation !== undefined, mayShare: !isolation, isReadOnly, disallowedTools };
  const demands = demandsOf(shape, agentType, type).filter(({ need }) =>
    !isTypeShown && !(need === "worktree" && isWorktreeShown)
  );
  const mayMissSearch = !webSearch && !isSearchBarred && !script.demands.some(({ need }) => need === "search");
  if (mayMissSearch && wordsCallingFor("search", prompt)) {
    demands.push({ need: "search", why: "a prompt seems to call for the web" });
  }
  return demands.filter(({ need }) => need === "search" ? !webSearch : write === "none").map(({ need, why }) =>
    `This run goes without ${flagFor(...GRANTED_BY[need]!).join(" ")}, though ${why}.`
  );
}

/** What is said of a Claude model's name that only stands for a tier here. A bare one misleads once Claude is granted. */
export function claudeNotices(named: string | undefined, { provider, model }: Tier, grants: Grants): string[] {
  const misleading = grants.agentProviders?.includes("claude") ? /^(claude-|(fable|opus|sonnet|haiku)$)/i : /^claude-/i;
  if (provider || !named || !misleading.test(named) || model === named) return [];
  return [
    `${named} does not run on Claude, but on your Codex's provider. For Claude, give its call or its tier the provider claude.`,
  ];
}

/** The notices for one call. A run gives each once. */
export function caveatsOf(call: HostCall<"agent">, profile: Profile, script: Script, grants: Grants): string[] {
  const { agentType, ignored = [], disallowedTools = [] } = call.options;
  return [
    ...ignored.map(ignoredOptionNotice),
    ...disallowedTools.filter((name) => !WITHHELD.test(name))
      .map((name) => `disallowedTools names ${name}, which is ignored: agents read and search with their shell.`),
    ...claudeNotices(call.options.model ?? profile.type?.model, profile.semanticOpts, grants),
    ...profile.type ? typeNotices(agentType!, profile.type, script, grants) : [],
    ...script.dialect === "portable" ? unforeseen(call, profile, script) : [],
  ];
}
