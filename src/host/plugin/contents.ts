import cancel from "../../../skills/codex-process-jobs/cancel/SKILL.md" with { type: "text" };
import rerun from "../../../skills/codex-process-jobs/rerun/SKILL.md" with { type: "text" };
import result from "../../../skills/codex-process-jobs/result/SKILL.md" with { type: "text" };
import start from "../../../skills/codex-process-jobs/start/SKILL.md" with { type: "text" };
import status from "../../../skills/codex-process-jobs/status/SKILL.md" with { type: "text" };
import tail from "../../../skills/codex-process-jobs/tail/SKILL.md" with { type: "text" };
import { hashJson } from "../../base/hash.ts";
import { prettyJson } from "../../base/json.ts";
import { VERSION } from "../../base/product.ts";
import type { HostConfig } from "../codex-config.ts";
import { type HookDefinition, HOOKS } from "../hooks/definitions.ts";
import { HOOK_TOOL, SERVER_NAME } from "../names.ts";
import { MANIFEST_PATH, PLUGIN_NAME } from "./layout.ts";
import { pluginProgram } from "./program.ts";
import { forwardedVariables } from "./variables.ts";

const JOB_SKILLS = { start, status, tail, result, cancel, rerun };
const DESCRIPTION = "Runs long commands and multi-agent workflows in the background, and wakes Codex when they end.";

/** Longer than a `job_status` wait, a dry run's computing or a slow launch. */
const TOOL_TIMEOUT_SECONDS = 120;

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

/** The plugin for a user with this configuration. */
export function pluginContents(config: HostConfig): PluginContents {
  const { command: [command, ...args], files: program } = pluginProgram();
  const server = {
    command,
    args: [...args, "mcp"],
    cwd: ".",
    env_vars: forwardedVariables(config),
    tool_timeout_sec: TOOL_TIMEOUT_SECONDS,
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
