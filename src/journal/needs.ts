// What an agent lacked, against what a run grants.
import type { Capabilities, Lack } from "../backends/backend.ts";
import { shellCommand } from "../base/text.ts";
import type { Fact } from "./entries.ts";

const WRITING = ["none", "worktree", "workspace"];

/** For each need, whether `had` holds all of it that `other` does. */
const COVERS: Record<Lack["need"], (had: Capabilities, other: Capabilities) => boolean> = {
  write: (had, other) => WRITING.indexOf(had.write) >= WRITING.indexOf(other.write),
  network: (had, other) => had.network || (!other.network && includesAll(had.hosts, other.hosts)),
  search: (had, other) => had.webSearch || !other.webSearch,
  file: (had, other) => includesAll(had.read, other.read),
  other: (had, other) => includesAll(had.mcpServers, other.mcpServers),
};

function includesAll(items: string[] = [], others: string[] = []): boolean {
  return others.every((other) => items.includes(other));
}

/** Whether a step that had the capabilities `before` has more of a need `now`. */
export function hasGained(need: Lack["need"], before: Capabilities, now: Capabilities): boolean {
  return !COVERS[need](before, now);
}

/** Whether it has lost any power. */
export function hasLost(before: Capabilities, now: Capabilities): boolean {
  return Object.values(COVERS).some((covers) => !covers(now, before));
}

/** The flag that gives an agent what it lacked. Null if none would. */
export function allowWith(agent: Fact<"workflow.agent.started">, { need, target }: Lack): string | null {
  const { semanticOpts: { capabilities: { write, network, hosts = [], webSearch }, isolation, readOnly } } = agent;
  if (need === "write" && write === "none" && !readOnly && !agent.hasReadOnlyType) {
    return `--agent-file-write ${isolation ? "enabled" : "workspace"}`;
  }
  if (need === "network" && !network) {
    return shellCommand(["--agent-network", target && !hosts.includes(target) ? [...hosts, target].join() : "enabled"]);
  }
  if (need === "file") return target ? shellCommand(["--agent-read", target]) : "--agent-read <the hidden path>";
  return need === "search" && !webSearch && !agent.isSearchBarred ? "--agent-web-search enabled" : null;
}

/** Flags that `allowWith` gave, as one set that grants all of them. */
export function joinGrants(flags: (string | null | undefined)[]): string {
  const given = new Set(flags.filter((flag) => typeof flag === "string"));
  if (given.has("--agent-file-write workspace")) given.delete("--agent-file-write enabled");
  const networks = [...given].filter((flag) => flag.startsWith("--agent-network ") && given.delete(flag));
  const hosts = new Set(networks.flatMap((flag) => flag.split(" ")[1]!.replaceAll("'", "").split(",")));
  if (hosts.size) given.add(shellCommand(["--agent-network", hosts.has("enabled") ? "enabled" : [...hosts].join()]));
  return [...given].join(" ");
}
