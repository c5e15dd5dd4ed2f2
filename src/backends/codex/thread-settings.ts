import { basename } from "node:path";
import type { JsonObject } from "../../base/json.ts";
import { credentialVariables } from "../../codex/environment.ts";
import type { CodexConfig, Requests } from "../../codex/protocol.ts";
import { SANDBOX_SETTINGS } from "../../confinement/command.ts";
import { proxyFeature } from "../../confinement/network.ts";
import { type Confinement, PROFILE_NAME } from "../../confinement/profile.ts";
import { agentShell } from "../../confinement/scratch.ts";
import { MARK_VARIABLE } from "../../confinement/stray-sandboxes.ts";
import { variablePolicy } from "../../confinement/variables.ts";
import { namesClaudeTools } from "../../script/claude-tools.ts";
import type { AgentSpec } from "../backend.ts";
import { BLOCKED_TOOL } from "../blocked.ts";
import { agentInstructions, BASE_INSTRUCTIONS, toolsInstead } from "../prompts.ts";
import { RETRY_LOGGING } from "./retry-log.ts";
import type { UserSetup } from "./server.ts";

/** Powers that no flag grants. */
export const UNGRANTED_FEATURES: string[] = [
  ["plugins", "apps", "memories", "multi_agent", "multi_agent_v2", "browser_use", "computer_use", "image_generation"],
  ["request_permissions_tool", "skill_mcp_dependency_install", "tool_suggest", "goals"],
].flat();

const FEATURES_OFF = [
  UNGRANTED_FEATURES,
  // Cost with no use to an unattended agent.
  ["shell_snapshot", "view_image", "sleep_tool", "model_catalog_lookup"],
  // With this on, a refused connection is retried for ever.
  ["unbounded_connection_retries"],
].flat();

const LEAN_CONFIG: JsonObject = {
  ...Object.fromEntries(FEATURES_OFF.map((name) => [`features.${name}`, false])),
  ...SANDBOX_SETTINGS,
  "agents.enabled": false,
  "notify": [],
  "skills.include_instructions": false,
  "skills.bundled.enabled": false,
  "tools.experimental_request_user_input.enabled": false,
  // Unloading is what ends a thread's commands and frees its memory.
  "thread_unload_delay_secs": 0,
  // A login profile could export the secrets again.
  "allow_login_shell": false,
  // We tell the agent these things ourselves, more briefly and more cheaply.
  "include_environment_context": false,
  "include_permissions_instructions": false,
  "project_doc_max_bytes": 0,
};

/** A granted server runs its tools unasked, and an agent never starts without it. */
const GRANTED_SERVER = { enabled: true, required: true, default_tools_approval_mode: "approve" };

/** What a thread's settings depend on, beyond its agent. */
export interface ThreadContext extends UserSetup {
  sandbox: Confinement;
  env: NodeJS.ProcessEnv;
  verbosity: string;
  /** The server's, for `killStraySandboxes`. */
  mark: string;
}

/** For `sh`, which reads no start-up file. A writer's would part it from the records that Codex's sandboxes share. */
function fallbackTemporary({ canWrite, scratch, lacksScratch }: Confinement): Record<string, string> {
  return !canWrite && !lacksScratch && basename(agentShell()) === "sh" ? { TMPDIR: scratch } : {};
}

/** A list here replaces the user's own, so it must hold no more than theirs allows. */
function serverSettings(name: string, { capabilities }: AgentSpec, config: CodexConfig): JsonObject {
  if (!capabilities.mcpServers.includes(name)) return { enabled: false };
  const { only, except } = capabilities.mcpTools?.find(({ server }) => server === name) ?? {};
  const { enabled_tools: enabled, disabled_tools: disabled } = config.mcp_servers![name]!;
  return {
    ...GRANTED_SERVER,
    ...only && { enabled_tools: only.filter((tool) => enabled?.includes(tool) ?? true) },
    ...except && { disabled_tools: [...disabled ?? [], ...except] },
  };
}

/** The settings, beside its profile, that confine a command. */
export function commandSettings(
  { sandbox, config, env, mark }: Omit<ThreadContext, "skillNames" | "verbosity">,
): JsonObject {
  return {
    "features.network_proxy": proxyFeature(sandbox.network, config.features?.network_proxy),
    "shell_environment_policy": variablePolicy(
      env,
      config.shell_environment_policy ?? {},
      [...credentialVariables(config), ...Object.keys(RETRY_LOGGING).filter((name) => !(name in env))],
      { ...sandbox.variables, ...fallbackTemporary(sandbox), [MARK_VARIABLE]: mark },
    ),
  };
}

/** The parameters that start the thread of one agent. */
export function threadSettings(spec: AgentSpec, context: ThreadContext): Requests["thread/start"]["params"] {
  const { config, skillNames, sandbox, verbosity } = context;
  const { write, webSearch } = spec.capabilities;
  const servers = Object.keys(config.mcp_servers ?? {}).map((name) => [name, serverSettings(name, spec, config)]);
  return {
    cwd: spec.cwd,
    runtimeWorkspaceRoots: [sandbox.root],
    model: spec.model,
    serviceTier: null,
    ephemeral: true,
    approvalPolicy: "never",
    // Starting with a profile that can write would mark the project as trusted in the user's config.toml.
    permissions: ":read-only",
    baseInstructions: BASE_INSTRUCTIONS,
    developerInstructions: agentInstructions(spec, sandbox, [
      "`rm -f` is refused; leave out the -f.",
      basename(agentShell()) === "sh" && 'Run commands with shell: "bash".',
      namesClaudeTools(`${spec.instructions}\n${spec.prompt}`) && toolsInstead(webSearch),
    ]),
    dynamicTools: [{ type: "function", ...BLOCKED_TOOL }],
    experimentalRawEvents: true,
    config: {
      ...LEAN_CONFIG,
      // The user's hooks may be guards, which matter once an agent can write.
      ...write === "none" && { "features.hooks": false },
      // Over a WebSocket, requests keep the effort that their thread began with.
      "model_reasoning_effort": spec.effort,
      "model_verbosity": verbosity,
      "web_search": webSearch ? "live" : "disabled",
      ...commandSettings(context),
      "mcp_servers": Object.fromEntries(servers),
      "skills.config": skillNames.map((name) => ({ name, enabled: false })),
      "permissions": { [PROFILE_NAME]: sandbox.profile },
      // Signed in with ChatGPT, Codex loads this config again for each request, and refuses profiles with no default.
      "default_permissions": ":read-only",
    },
  };
}
