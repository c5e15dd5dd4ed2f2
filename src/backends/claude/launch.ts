// Finding the user's Claude Code, and starting it with nothing of its own but its sign-in.
import { join, resolve } from "node:path";
import process from "node:process";
import which from "which";
import { invalidInput } from "../../base/errors.ts";
import { claudeHome, userHome } from "../../base/homes.ts";
import type { JsonObject } from "../../base/json.ts";
import { AGENT_VARIABLE } from "../../base/product.ts";
import { findBubblewrap, withPinnedFiles } from "../../confinement/pinned-files.ts";
import type { Scratch } from "../../confinement/scratch.ts";
import { projectRoot } from "../../git/project.ts";
import { SEARCH_TOOL } from "./protocol.ts";
import { LONGEST_COMMAND_MS, TOOL_NAMES } from "./tools.ts";

const ARGUMENTS = [
  ["--print", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"],
  // Only these have the true count of a response's tokens.
  ["--include-partial-messages"],
  // The user's settings may be how it signs in. A project's would run hooks and servers unconfined.
  ["--setting-sources", "user", "--safe-mode", "--strict-mcp-config", "--disable-slash-commands", "--no-chrome"],
  ["--permission-mode", "dontAsk", "--no-session-persistence"],
].flat();

/** These take back what the user's settings would add to an agent even in safe mode. */
const SETTINGS = {
  disableAllHooks: true,
  outputStyle: "default",
  language: "",
  agent: "",
  advisorModel: "",
  fallbackModel: [],
  // Any other session of the user's could otherwise give the agent a turn.
  crossSessionInbound: "refuse",
};

const VARIABLES = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  // It would read these outside the sandbox.
  CLAUDE_CODE_DISABLE_CLAUDE_MDS: "1",
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
  CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS: "1",
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
  CLAUDE_CODE_NO_MODEL_FALLBACK: "1",
  CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK: "1",
  // Retries are the engine's. This one may renew an expired token, and is the only sight that we get of `Retry-After`.
  CLAUDE_CODE_MAX_RETRIES: "1",
  // So are repairs: the first misfit ends the turn.
  MAX_STRUCTURED_OUTPUT_RETRIES: "1",
  ENABLE_TOOL_SEARCH: "false",
  // We bound a command's time and output ourselves.
  MCP_TOOL_TIMEOUT: String(2 * LONGEST_COMMAND_MS),
  CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT: "0",
  MAX_MCP_OUTPUT_TOKENS: "200000",
  // Its bare mode ignores a subscription.
  CLAUDE_CODE_SIMPLE: "0",
  CLAUDE_CODE_RESUME_INTERRUPTED_TURN: "0",
};

/** These describe a Claude Code session that launched us, and would be false of an agent. */
const CALLER_VARIABLE = /^(CLAUDECODE|CLAUDE_CODE_(ENTRYPOINT|SESSION_ID|SSE_PORT|MESSAGING_\w+))$/;

/** Where the programs are. */
export interface ClaudeOptions {
  /** The Claude Code to run. Default: `claude` on the `PATH` of `env`. */
  command?: string;
  /** The Codex binary, as `findCodex` gives it. Its sandbox runs the agents' commands. */
  codex: string;
  /** The project directory. */
  cwd: string;
  /** Default: this process's environment. */
  env?: NodeJS.ProcessEnv;
}

/** A Claude Code that has been found. */
export interface Installation {
  command: string;
  bubblewrap: string | undefined;
  env: NodeJS.ProcessEnv;
}

/** What one process is for. */
export interface Purpose {
  cwd: string;
  webSearch: boolean;
  /** Only a process that asks nothing may go without. */
  model?: string;
  effort?: string;
  schema?: JsonObject;
  /** The text of a session file to carry on from. */
  session?: string;
}

/** Throws a `WorkflowError` if there is none to run. */
export function findClaude({ command = "claude", codex, cwd, env = process.env }: ClaudeOptions): Installation {
  if (process.platform === "win32") throw invalidInput("Claude agents do not run on Windows. Use WSL.");
  const found = which.sync(command, { path: env.PATH, nothrow: true });
  if (!found) {
    const where = command.includes("/") ? "is not an executable file" : "is not on PATH";
    throw invalidInput(`Claude Code (${command}) ${where}. Install it as https://code.claude.com/docs describes.`);
  }
  return { command: resolve(found), bubblewrap: findBubblewrap(codex, projectRoot(cwd), env), env };
}

/** The command line and the environment of one process, whose own files go into `scratch`. */
export function launchOf(
  { command, bubblewrap, env }: Installation,
  { webSearch, model, effort, schema, session }: Purpose,
  scratch: Pick<Scratch, "temporary" | "write">,
): { argv: string[]; env: NodeJS.ProcessEnv } {
  const variables = {
    ...VARIABLES,
    ...effort && { CLAUDE_CODE_EFFORT_LEVEL: effort },
    CLAUDE_CODE_TMPDIR: scratch.temporary,
    [AGENT_VARIABLE]: "1",
  };
  const ownTools = webSearch ? [SEARCH_TOOL] : [];
  const flags = Object.entries({
    "tools": ownTools.join(),
    "allowedTools": [...TOOL_NAMES, ...ownTools].join(),
    // The `env` of the user's settings beats the environment, and this beats that.
    "settings": JSON.stringify({ ...SETTINGS, env: variables }),
    "model": model,
    "effort": effort,
    // Given to `initialize`, a schema that it dislikes would be dropped in silence.
    "json-schema": schema && JSON.stringify(schema),
    "resume": session ? scratch.write("session.jsonl", session) : undefined,
  }).flatMap(([name, value]) => value === undefined ? [] : `--${name}=${value}`);
  // It replaces the first in every turn, and the second when it renews a token.
  const files = {
    readOnly: [join(env.CLAUDE_CONFIG_DIR ? claudeHome(env) : userHome(env), ".claude.json")],
    writable: [join(claudeHome(env), ".credentials.json")],
  };
  return {
    argv: withPinnedFiles([command, ...ARGUMENTS, ...flags], files, bubblewrap),
    env: { ...Object.fromEntries(Object.entries(env).filter(([name]) => !CALLER_VARIABLE.test(name))), ...variables },
  };
}
