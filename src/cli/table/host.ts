import { type Command, command } from "../command.ts";
import { CODEX_FLAGS, PLAIN_FLAGS } from "./shared.ts";

/** The flags of `skills`. */
export const SKILLS_FLAGS = { install: { summary: "Write the skills that are missing or stale" }, ...PLAIN_FLAGS };

/** The flags of `plugin`. */
export const PLUGIN_FLAGS = {
  install: { summary: "Install or upgrade it" },
  uninstall: { summary: "Remove it; jobs and their records stay" },
  command: CODEX_FLAGS.command,
  ...PLAIN_FLAGS,
};

/** Commands that Codex calls, or that set Codex up. */
export const HOST_COMMANDS: Command[] = [
  command({
    name: "plugin",
    summary: "Show or install the Codex plugin: the MCP server, hooks and job skills",
    flags: PLUGIN_FLAGS,
    load: async () => (await import("../commands/install.ts")).pluginCommand,
  }),
  command({
    name: "skills",
    summary: "Show or install the Codex skills for workflows",
    flags: SKILLS_FLAGS,
    load: async () => (await import("../commands/install.ts")).skillsCommand,
  }),
  command({
    name: "mcp",
    summary: "Serve the tools for jobs and workflows over MCP, on stdio",
    flags: {},
    load: async () => (await import("../commands/mcp.ts")).mcpCommand,
  }),
  command({
    name: "hook",
    summary: "Answer a Codex hook, whose payload is on stdin",
    operands: ["<EventName>"],
    flags: {},
    load: async () => (await import("../commands/hook.ts")).hookCommand,
  }),
  command({
    name: "postinstall",
    summary: "Say what an upgrade has left out of date in Codex",
    internal: true,
    flags: {},
    load: async () => (await import("../commands/install.ts")).postinstallCommand,
  }),
];

/** Commands that serve the user's shell. */
export const SHELL_COMMANDS: Command[] = [
  command({
    name: "completions",
    summary: "Print the completion script for a shell",
    operands: ["<bash|zsh|fish>"],
    flags: {},
    load: async () => (await import("../completions/scripts.ts")).completionsCommand,
  }),
];
