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
  command("plugin", "Show or install the Codex plugin: the MCP server, hooks and job skills", {
    flags: PLUGIN_FLAGS,
    load: async () => (await import("../commands/install.ts")).pluginCommand,
  }),
  command("skills", "Show or install the Codex skills for workflows", {
    flags: SKILLS_FLAGS,
    load: async () => (await import("../commands/install.ts")).skillsCommand,
  }),
  command("mcp", "Serve the tools for jobs and workflows over MCP, on stdio", {
    flags: {},
    load: async () => (await import("../commands/mcp.ts")).mcpCommand,
  }),
  command("hook <EventName>", "Answer a Codex hook, whose payload is on stdin", {
    flags: {},
    load: async () => (await import("../commands/hook.ts")).hookCommand,
  }),
  command("worktree-merger", "Merge a worktree into the project, inside a caller's sandbox", {
    internal: true,
    flags: {},
    load: async () => (await import("../commands/workers.ts")).worktreeMergerCommand,
  }),
  command("postinstall", "Say what an upgrade has left out of date in Codex", {
    internal: true,
    flags: {},
    load: async () => (await import("../commands/install.ts")).postinstallCommand,
  }),
];

/** Commands that serve the user's shell. */
export const SHELL_COMMANDS: Command[] = [
  command("completions <bash|zsh|fish>", "Print the completion script for a shell", {
    flags: {},
    load: async () => (await import("../completions/scripts.ts")).completionsCommand,
  }),
];
