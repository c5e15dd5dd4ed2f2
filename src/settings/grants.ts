import { pick } from "../base/collections.ts";
import type { RunOptions } from "./types.ts";

const GRANTS = [
  "agentFileWrite",
  "agentNetwork",
  "agentWebSearch",
  "agentMcp",
  "agentTypes",
  "nestedWorkflows",
] as const;

/** The power that the user gave a run. */
export type Grants = Pick<RunOptions, typeof GRANTS[number]> & Partial<Pick<RunOptions, "agentRead">>;

/** The grants of a run that was given none. */
export const NO_GRANTS: Required<Grants> = {
  agentFileWrite: "disabled",
  agentNetwork: "disabled",
  agentWebSearch: "disabled",
  agentMcp: [],
  agentRead: [],
  agentTypes: "disabled",
  nestedWorkflows: "disabled",
};

/** The options that give a run power, and no others. Approvals are named by their hash, so a newer one is left out when unused. */
export function grantsOf(options: Grants): Grants {
  return { ...pick(options, ...GRANTS), ...options.agentRead?.length ? pick(options, "agentRead") : {} };
}

/** The flag and value that set an option. */
export function flagFor(option: string, value: unknown): [flag: string, value: string] {
  const name = option === "executionMode" ? "execution" : option.replace(/[A-Z]/g, "-$&").toLowerCase();
  return [`--${name}`, String(value)];
}
