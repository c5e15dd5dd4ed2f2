import { readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import process from "node:process";
import cancel from "../../../skills/codex-process-jobs/cancel/SKILL.md" with { type: "text" };
import rerun from "../../../skills/codex-process-jobs/rerun/SKILL.md" with { type: "text" };
import result from "../../../skills/codex-process-jobs/result/SKILL.md" with { type: "text" };
import start from "../../../skills/codex-process-jobs/start/SKILL.md" with { type: "text" };
import status from "../../../skills/codex-process-jobs/status/SKILL.md" with { type: "text" };
import tail from "../../../skills/codex-process-jobs/tail/SKILL.md" with { type: "text" };
import { hashJson } from "../../base/hash.ts";
import { prettyJson } from "../../base/json.ts";
import { pathsIn } from "../../base/paths.ts";
import { VERSION } from "../../base/product.ts";
import { variablesNamedBy } from "../../codex/environment.ts";
import { programCommand } from "../../jobs/program.ts";
import { VARIABLE_PREFIX } from "../../relay/variables.ts";
import { loadSettings } from "../../settings/load.ts";
import type { HostConfig } from "../codex-config.ts";
import { HOOK_VARIABLES, type HookDefinition, HOOKS } from "../hooks/definitions.ts";
import { HOOK_TOOL, SERVER_NAME } from "../names.ts";
import { MANIFEST_PATH, PLUGIN_NAME } from "./layout.ts";
import starter from "./start.sh" with { type: "text" };

const STARTUP_TIMEOUT_SECONDS = 120;

/** How the plugin starts this program, from its own directory, and the files that it needs there. */
export interface PluginProgram {
  command: string[];
  files: Record<string, string>;
  /** Something always answers, so Codex can be told to wait for it. */
  isSure: boolean;
}

/**
 * A binary or a source checkout is started where it is. The npm bundle is copied into the plugin: npm and npx move and
 * delete it, and in a project's `node_modules` a sandboxed command could rewrite what then runs unconfined.
 */
function pluginProgram(): PluginProgram {
  const command = programCommand();
  const entry = command.at(-1)!;
  const isBundle = command.length > 1 && entry.endsWith(".js");
  const copies = isBundle ? pathsIn(dirname(entry)) : [];
  const files = Object.fromEntries(copies.map((path) => [`program/${basename(path)}`, readFileSync(path, "utf8")]));
  const words = isBundle ? [...command.slice(0, -1), `./program/${basename(entry)}`] : command;
  // A checkout can break at any edit.
  if (process.platform === "win32" || (command.length > 1 && !isBundle)) {
    return { command: words, files, isSure: false };
  }
  return { command: ["/bin/sh", "./start.sh", ...words], files: { ...files, "start.sh": starter }, isSure: true };
}

const RELAY = [
  ["CLIENT_SURFACE", "DISABLE_NOTIFY", "DISABLE_CODEX_QUEUE", "DISABLE_PRIVATE_IPC", "CLI_LIVE_INJECTION"],
  ["MAX_LOG_BYTES", "NOTIFY_TURN_TIMEOUT_MS", "NOTIFY_MAX_ATTEMPTS", "NOTIFY_RETRY_DELAY_MS"],
  ["NOTIFY_IDLE_SETTLE_MS", "NOTIFY_IDLE_WATCH_MS", "NOTIFY_IDLE_WATCH_POLL_MS"],
].flat().map((name) => VARIABLE_PREFIX + name);

const SURROUNDINGS = [
  // Codex itself, for agents and notices.
  ["CODEX_INTERNAL_ORIGINATOR_OVERRIDE", "CODEX_SQLITE_HOME", "CODEX_CA_CERTIFICATE", "SSL_CERT_DIR", "TMPDIR"],
  ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"].flatMap((name) => [name, name.toLowerCase()]),
  // The desktop banner and the keyring.
  ["DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY"],
  ["XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"],
  // Toolchains, so that a build finds what it would in the shell.
  ["VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "PYENV_ROOT", "PYENV_VERSION", "NVM_DIR", "VOLTA_HOME", "PNPM_HOME"],
  ["JAVA_HOME", "GRADLE_USER_HOME", "ANDROID_HOME", "DOTNET_ROOT", "GEM_HOME", "GEM_PATH", "RBENV_ROOT"],
  ["GOPATH", "GOROOT", "GOCACHE", "GOFLAGS", "CARGO_HOME", "CARGO_TARGET_DIR", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"],
  ["CC", "CXX", "CFLAGS", "CXXFLAGS", "LDFLAGS", "PKG_CONFIG_PATH", "SDKROOT", "DEVELOPER_DIR", "CUDA_HOME"],
].flat();

/** Where Claude Code finds its sign-in and its service. */
const CLAUDE = [
  ["CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "NODE_EXTRA_CA_CERTS"],
  ["API_KEY", "AUTH_TOKEN", "BASE_URL", "CUSTOM_HEADERS"].map((name) => `ANTHROPIC_${name}`),
].flat();

/** The variables that Codex is to pass on to the server, which otherwise gets little but `HOME` and `PATH`. */
function forwardedVariables(config: HostConfig, providers: string[]): string[] {
  const grantable = Object.values(config.mcp_servers ?? {})
    .filter((server) => server.default_tools_approval_mode === "approve");
  const credentials = [
    ...[config.model_provider ?? "", ...providers].map((name) => config.model_providers?.[name]),
    ...grantable,
  ]
    .flatMap(variablesNamedBy).concat(providers.includes("claude") ? CLAUDE : []);
  return [...new Set([...HOOK_VARIABLES, ...RELAY, ...SURROUNDINGS, ...credentials])].sort();
}

const JOB_SKILLS = { start, status, tail, result, cancel, rerun };
const DESCRIPTION = "Runs long commands and multi-agent workflows in the background, and wakes Codex when they end.";

/** The plugin as this program would install it. */
export interface PluginContents {
  /** The package's version and a digest of the files, so that Codex takes any change for an upgrade. */
  version: string;
  files: Record<string, string>;
}

function hookGroup(event: string, { matcher, timeoutSeconds, statusMessage, fields }: HookDefinition): object {
  const input = { event, ...Object.fromEntries(fields.map((field) => [field, `\${${field}}`])) };
  const handler = { type: "mcp_tool", server: SERVER_NAME, tool: HOOK_TOOL, input };
  return { matcher, hooks: [{ ...handler, timeout: timeoutSeconds, statusMessage }] };
}

/** The plugin for a user with this configuration, and with their settings. */
export async function pluginContents(config: HostConfig): Promise<PluginContents> {
  const { command: [command, ...args], files: program, isSure } = pluginProgram();
  const server = {
    command,
    args: [...args, "mcp"],
    cwd: ".",
    env_vars: forwardedVariables(config, (await loadSettings()).run.agentProviders),
    // For any other server Codex waits one second, and then begins the turn without its tools and hooks.
    required: isSure,
    startup_timeout_sec: STARTUP_TIMEOUT_SECONDS,
    // It also bounds the hooks, and Stop may hold a turn.
    tool_timeout_sec: HOOKS.Stop.timeoutSeconds,
  };
  const hooks = Object.entries(HOOKS).map(([event, definition]) => [event, [hookGroup(event, definition)]]);
  const files = {
    ...program,
    ...Object.fromEntries(Object.entries(JOB_SKILLS).map(([name, text]) => [`skills/${name}/SKILL.md`, text])),
    ".mcp.json": prettyJson({ mcpServers: { [SERVER_NAME]: server } }),
    "hooks/hooks.json": prettyJson({ hooks: Object.fromEntries(hooks) }),
  };
  const version = `${VERSION}+${hashJson(files).slice(-12)}`;
  const manifest = {
    name: PLUGIN_NAME,
    version,
    description: DESCRIPTION,
    skills: "./skills/",
    interface: { displayName: "Codex Process Jobs", shortDescription: DESCRIPTION },
  };
  return { version, files: { ...files, [MANIFEST_PATH]: prettyJson(manifest) } };
}
