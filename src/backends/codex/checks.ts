import { existsSync } from "node:fs";
import { join } from "node:path";
import { WorkflowError } from "../../base/errors.ts";
import { didYouMean } from "../../base/names.ts";
import { PRODUCT } from "../../base/product.ts";
import type { AccountStatus, CodexConfig, Requests, Requirements } from "../../codex/protocol.ts";
import { PROFILE_NAME } from "../../confinement/profile.ts";
import type { Capabilities } from "../backend.ts";
import { UNGRANTED_FEATURES } from "./thread-settings.ts";

/** The oldest Codex that the tests run. */
export const OLDEST_CODEX = "0.166";

/** Who answered `initialize`. */
export interface Identity {
  version: string;
  codexHome: string;
}

/** Throws for a program that is no Codex. */
export function identityOf(reply: Partial<Requests["initialize"]["result"]> | undefined): Identity {
  const version = /^[^/]*\/(\d+\.\d+\S*)/.exec(String(reply?.userAgent))?.[1];
  if (!version) throw new Error("The program did not answer as a Codex app-server does.");
  return { version, codexHome: String(reply!.codexHome) };
}

/** A Codex older than `OLDEST_CODEX`. */
export class OldCodex extends WorkflowError {
  constructor(readonly version: string) {
    const remedy = "Update it, as with `npm install -g @openai/codex@latest`";
    super(
      "workflow_input_invalid",
      `Codex ${version} is too old: ${PRODUCT} needs ${OLDEST_CODEX} or later. ${remedy}.`,
    );
  }
}

/** Throws an `OldCodex`. A build from source, which calls itself 0.0.0, passes. */
export function refuseOldCodex({ version }: Identity): void {
  const rank = (text: string): number => text.split(".", 2).reduce((sum, part) => sum * 1e6 + parseInt(part), 0);
  if (version !== "0.0.0" && rank(version) < rank(OLDEST_CODEX)) throw new OldCodex(version);
}

/** Why no agent can work with this account. */
export function signInProblem({ account, requiresOpenaiAuth }: AccountStatus): string | undefined {
  return requiresOpenaiAuth && !account ? "Codex is not signed in. Run `codex login`, then try again." : undefined;
}

/** Why the chosen model provider would get no key. */
export function providerKeyProblem(config: CodexConfig, env: NodeJS.ProcessEnv, codexHome: string): string | undefined {
  const name = config.model_providers?.[config.model_provider ?? ""]?.env_key;
  // Codex also takes variables from a .env file in its home.
  if (!name || env[name] || existsSync(join(codexHome, ".env"))) return undefined;
  return `Your model provider ${config.model_provider} needs the environment variable ${name}. Set it.`;
}

/** Why the `granted` MCP servers cannot be given to an agent. */
export function mcpProblem(granted: string[], config: CodexConfig): string | undefined {
  const configured = Object.keys(config.mcp_servers ?? {});
  const missing = granted.find((name) => !configured.includes(name));
  if (missing === undefined) return undefined;
  const known = configured.length ? `It has ${configured.join(", ")}.` : "Add it with `codex mcp add`.";
  return `--agent-mcp names ${JSON.stringify(missing)}, but your Codex config has no such MCP server.${
    didYouMean(missing, configured)
  } ${known}`;
}

/** Whether the administrator's policy allows no profile that can write. */
export function forbidsWriting(requirements: Requirements | null): boolean {
  return requirements?.allowedSandboxModes?.includes("workspace-write") === false;
}

/** Why the administrator's policy keeps agents from running as we confine them. */
export function policyProblem(
  requirements: Requirements | null,
  { write, webSearch }: Capabilities,
): string | undefined {
  const { allowedPermissionProfiles, allowedWebSearchModes, featureRequirements } = requirements ??
    {};
  const forced = [...UNGRANTED_FEATURES, "use_legacy_landlock"].find((name) => featureRequirements?.[name]);
  const problem = [
    allowedPermissionProfiles && !allowedPermissionProfiles[PROFILE_NAME] &&
    `forbids the permission profile that hides your credentials from agents (allowed_permission_profiles lacks ${PROFILE_NAME})`,
    write !== "none" && forbidsWriting(requirements) &&
    "forbids writing (allowed_sandbox_modes lacks workspace-write)",
    webSearch && allowedWebSearchModes?.includes("live") === false &&
    "forbids live web search (allowed_web_search_modes lacks live)",
    forced && `turns on the feature ${forced}, with which agents cannot be confined`,
  ].find(Boolean);
  return problem ? `Your managed Codex policy (requirements.toml) ${problem}. Ask its administrator.` : undefined;
}

/** Why agents may lack the web search that they were granted. */
export function webSearchCaveat({ model_provider: name, model_providers: providers }: CodexConfig): string | undefined {
  if (providers?.[name ?? ""]?.supports_standalone_web_search !== false) return undefined;
  return `Your model provider ${name} does not set supports_standalone_web_search, so most models get no web search.`;
}
