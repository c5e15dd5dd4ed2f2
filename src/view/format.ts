import type { Json } from "../base/json.ts";
import type { Grants } from "../settings/grants.ts";

const UNITS = [[1e9, "B"], [1e6, "M"], [1e3, "k"]] as const;

/** A count in at most five characters: `950`, `12.3k`, `1.2M`. */
export function compactCount(count: number): string {
  const [size, suffix] = UNITS.find(([size]) => count >= size * 0.9995) ?? [1, ""];
  const value = count / size;
  return `${suffix && value < 99.95 ? value.toFixed(1) : Math.round(value)}${suffix}`;
}

/** A length of time as a clock would tick it: `7s`, `2m 05s`, `1h 02m`. */
export function clockTime(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const minutes = Math.floor(seconds / 60);
  const rest = (count: number): string => String(count % 60).padStart(2, "0");
  if (minutes >= 60) return `${Math.floor(minutes / 60)}h ${rest(minutes)}m`;
  return minutes ? `${minutes}m ${rest(seconds)}s` : `${seconds}s`;
}

/** The time that is left, rounded up, so that it reads `0s` only when none is. */
export function countdown(milliseconds: number): string {
  return clockTime(milliseconds + 999);
}

/** Like `clockTime`, but finer for short times: `340ms`, `7.2s`. */
export function measuredTime(milliseconds: number): string {
  if (milliseconds < 1000) return `${Math.max(0, Math.round(milliseconds))}ms`;
  return milliseconds < 59_950 ? `${(milliseconds / 1000).toFixed(1)}s` : clockTime(Math.max(60_000, milliseconds));
}

/** An answer or a result for people: text as it is, and anything else as indented JSON. */
export function readable(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value, null, 2);
}

const WRITING: Record<Grants["agentFileWrite"], string> = {
  disabled: "cannot write files",
  enabled: "may write in their own worktrees",
  workspace: "may write in the project",
};

/** What a run's agents may do, as one sentence. */
export function describeGrants(grants: Grants): string {
  const network = grants.agentNetwork;
  const powers = [
    "Agents read files and run sandboxed commands",
    WRITING[grants.agentFileWrite],
    network === "disabled"
      ? "have no network"
      : network === "enabled"
      ? "may use the network"
      : `may reach ${network.join(", ")}`,
    grants.agentRead?.length && `may read the hidden ${grants.agentRead.join(", ")}`,
    grants.agentWebSearch === "enabled" && "may search the web",
    grants.agentMcp.length > 0 && `may call the MCP servers ${grants.agentMcp.join(", ")}`,
    grants.agentProviders?.length && `may send the project's contents to ${grants.agentProviders.join(", ")}`,
    grants.agentTypes === "enabled" && "may take agent types",
    grants.nestedWorkflows === "enabled" && "may belong to nested workflows",
  ];
  return `${powers.filter(Boolean).join("; ")}.`;
}
