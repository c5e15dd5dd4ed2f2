import { variablesNamedBy } from "../../codex/environment.ts";
import { VARIABLE_PREFIX } from "../../relay/variables.ts";
import type { HostConfig } from "../codex-config.ts";
import { HOOK_VARIABLES } from "../hooks/definitions.ts";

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

/** The variables that Codex is to pass on to the server, which otherwise gets little but `HOME` and `PATH`. */
export function forwardedVariables(config: HostConfig): string[] {
  const grantable = Object.values(config.mcp_servers ?? {})
    .filter((server) => server.default_tools_approval_mode === "approve");
  const credentials = [config.model_providers?.[config.model_provider ?? ""], ...grantable].flatMap(variablesNamedBy);
  return [...new Set([...HOOK_VARIABLES, ...RELAY, ...SURROUNDINGS, ...credentials])].sort();
}
