import { join } from "node:path";
import process from "node:process";
import { invalidInput, UserError } from "../../base/errors.ts";
import { isWithin, reachable } from "../../base/paths.ts";
import { PRODUCT } from "../../base/product.ts";
import { PROTECTED_NAMES } from "../../confinement/profile.ts";
import type { Grants } from "../../settings/grants.ts";
import type { HostConfig } from "../codex-config.ts";
import { canWrite, type Policy } from "./policy.ts";
import { dotenvOfCodex } from "./shell-variables.ts";

const POWERS = ["agentFileWrite", "agentNetwork", "agentWebSearch", "agentMcp"] as const;

/** The grants that reach beyond reading. */
export type Powers = Pick<Grants, typeof POWERS[number]>;

/** What the caller has, for a workflow in the real path `cwd`. */
export interface Ceiling {
  policy: Policy;
  config: HostConfig;
  cwd: string;
}

/** A writing agent gets its whole directory, less what Codex always protects, and the temporary folders. */
function writeLack({ policy, cwd }: Ceiling): string | undefined {
  const isProtected = (path: string): boolean => PROTECTED_NAMES.some((name) => path === join(cwd, name));
  const inside = policy.rules.map(({ path }) => path).filter((path) => isWithin(path, cwd) && !isProtected(path));
  const closed = [cwd, ...inside, ...reachable(["/tmp", process.env.TMPDIR ?? "/tmp"])]
    .find((path) => !canWrite(policy, path));
  return closed && `this conversation cannot write ${closed}`;
}

/** Agents search the live web. Codex's own default is a cached index, except with full access. */
function searchLack({ policy, config }: Ceiling): string | undefined {
  const isLive = (config.web_search ?? (policy.isFullAccess ? "live" : "cached")) === "live";
  return isLive ? undefined : `the Codex configuration does not have web_search = "live"`;
}

/** Agents call a server's tools unasked, so the caller must be able to as well. */
function serverLack({ config }: Ceiling, name: string): string | undefined {
  const server = config.mcp_servers?.[name];
  if (!server || server.enabled === false) return `this conversation has no MCP server ${name}`;
  if (server.default_tools_approval_mode === "approve") return undefined;
  return `the MCP server ${name} does not have default_tools_approval_mode = "approve", and agents cannot ask`;
}

/** As much of a power as the caller has, and why not more. */
function fit(power: keyof Powers, wanted: Powers, ceiling: Ceiling): { value: string | string[]; lack?: string } {
  if (power === "agentMcp") {
    const lacks = wanted.agentMcp.map((name) => serverLack(ceiling, name));
    return { value: wanted.agentMcp.filter((_, index) => !lacks[index]), lack: lacks.find(Boolean) };
  }
  const lack = {
    agentFileWrite: writeLack,
    agentNetwork: () => ceiling.policy.hasNetwork ? undefined : "this conversation has no network access",
    agentWebSearch: searchLack,
  }[power](ceiling);
  return lack && wanted[power] !== "disabled" ? { value: "disabled", lack } : { value: wanted[power] };
}

/**
 * Holds a run to what its caller has. A power that the call itself asks for is refused. One that only the settings give
 * is taken away, unless the resumed run had it, whose agents would then all be paid for again.
 */
export function narrowPowers(
  sources: { asked: Partial<Powers>; settings: Powers; resumed?: Powers },
  ceiling: Ceiling,
): { powers: Partial<Powers>; narrowed: string[] } {
  const { asked, settings, resumed } = sources;
  const wanted = Object.fromEntries(POWERS.map((power) => [power, asked[power] ?? settings[power]])) as Powers;
  const cuts = POWERS.map((power) => ({ power, ...fit(power, wanted, ceiling) })).filter(({ lack }) => lack);
  for (const { power, value, lack } of cuts) {
    if (asked[power] === undefined && String(resumed?.[power] ?? value) === String(value)) continue;
    throw invalidInput(
      `${power} ${wanted[power]} would give agents more than this conversation has: ${lack}. Nothing was started. ` +
        `Pass ${JSON.stringify(value)} for it, or leave the run to the user.`,
    );
  }
  return {
    powers: Object.fromEntries(cuts.map(({ power, value }) => [power, value])),
    narrowed: cuts.map(({ power, lack }) => `The settings' ${power} is cut back: ${lack}.`),
  };
}

/** A provider gets the project's contents, which the conversation cannot send it. So only the settings grant one. */
export function refuseProviders({ agentProviders: wanted = [] }: Partial<Grants>, settings: Grants): void {
  const lacking = wanted.filter((name) => !settings.agentProviders?.includes(name));
  if (!lacking.length) return;
  throw invalidInput(
    `This workflow sends the project's contents to ${lacking.join(", ")}, which only the user can allow: in ` +
      "workflow.agentProviders of their settings, or by running it in a terminal. Nothing was started.",
  );
}

/** Refuses to carry on a run that has more than the caller. */
export function refuseWiderRun(grants: Grants, settings: Grants, ceiling: Ceiling): void {
  refuseProviders(grants, settings);
  for (const power of POWERS) {
    const { lack } = fit(power, grants, ceiling);
    if (!lack) continue;
    throw invalidInput(
      `The run has ${power} ${
        grants[power]
      }, but ${lack}. Nothing was answered. The user can give its answerCommand in a terminal.`,
    );
  }
}

/** Refuses a run whose provider or MCP servers need a variable that Codex did not pass on to this server. */
export function checkCredentials(config: HostConfig, { agentMcp: mcpServers, agentProviders = [] }: Grants): void {
  const needs = [
    ...[config.model_provider ?? "", ...agentProviders].map((
      name,
    ) => [`The model provider ${name}`, config.model_providers?.[name]?.env_key]),
    ...mcpServers.map((name) => [`The MCP server ${name}`, config.mcp_servers?.[name]?.bearer_token_env_var]),
  ];
  const [who, name] = needs.find(([, name]) => name && !process.env[name] && !(name in dotenvOfCodex())) ?? [];
  if (!name) return;
  throw new UserError(
    `${who} needs the variable ${name}, which this MCP server was not given. Nothing was started. ` +
      `The user can run ${PRODUCT} plugin --install again (or add ${name} to the server's env_vars), ` +
      "and restart Codex with it set.",
  );
}
