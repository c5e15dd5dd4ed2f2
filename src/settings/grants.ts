import { pick } from "../base/collections.ts";
import type { Dialect } from "../script/script.ts";
import type { RunOptions } from "./types.ts";

const GRANTS = [
  "agentFileWrite",
  "agentNetwork",
  "agentWebSearch",
  "agentMcp",
  "agentTypes",
  "nestedWorkflows",
] as const;

const NEWER_GRANTS = ["agentRead", "agentProviders"] as const;

/** The power that the user gave a run. */
export type Grants = Pick<RunOptions, typeof GRANTS[number]> & Partial<Pick<RunOptions, typeof NEWER_GRANTS[number]>>;

/** An option that gives agents a power. */
export type PowerOption = Exclude<keyof Grants, "agentTypes" | "nestedWorkflows">;

/** The option that meets each need, and its value for a need that names nothing. */
export const GRANTED_BY: Record<string, [PowerOption, string | undefined]> = {
  worktree: ["agentFileWrite", "enabled"],
  write: ["agentFileWrite", "workspace"],
  search: ["agentWebSearch", "enabled"],
  network: ["agentNetwork", "enabled"],
  mcp: ["agentMcp", undefined],
  read: ["agentRead", undefined],
  provider: ["agentProviders", undefined],
};

/** The grants of a run that was given none. */
export const NO_GRANTS: Required<Grants> = {
  agentFileWrite: "disabled",
  agentNetwork: "disabled",
  agentWebSearch: "disabled",
  agentMcp: [],
  agentRead: [],
  agentProviders: [],
  agentTypes: "auto",
  nestedWorkflows: "auto",
};

/** The options that give a run power, and no others. Approvals are named by their hash, so a newer one is left out when unused. */
export function grantsOf(options: Grants): Grants {
  return pick(options, ...GRANTS, ...NEWER_GRANTS.filter((name) => options[name]?.length));
}

/** Whether agent types or nested workflows work in a script of this dialect. */
export function worksIn(feature: Grants["agentTypes"], dialect: Dialect): boolean {
  return feature === "auto" ? dialect === "portable" : feature === "enabled";
}

/** The flag and value that set an option. */
export function flagFor(option: string, value: unknown): [flag: string, value: string] {
  const name = option === "executionMode" ? "execution" : option.replace(/[A-Z]/g, "-$&").toLowerCase();
  return [`--${name}`, String(value)];
}
