import { execFile } from "node:child_process";
import { messageOf, UserError } from "../../base/errors.ts";
import { type ClaudeOptions, findClaude, type Installation } from "./launch.ts";
import { notReady, surveyClaude } from "./survey.ts";

const VERSION_TIMEOUT_MS = 20_000;

/** Claude Code's part of the setup record. What could not be learned is null. */
export interface ClaudeReadiness {
  /** It has a credential, which only a request could prove good. Its commands also need a Codex sandbox that works. */
  ready: boolean;
  command: string;
  installed: boolean;
  version: string | null;
  /** What to do next, or that all is well. */
  detail: string;
}

function versionOf({ command, env }: Installation): Promise<string | null> {
  return new Promise((resolve) => {
    execFile(command, ["--version"], { env, timeout: VERSION_TIMEOUT_MS }, (error, stdout) => {
      resolve(!error && /^\d+\.\d+\S*/.exec(stdout)?.[0] || null);
    }).stdin?.end();
  });
}

/** Asks Claude Code, with no model request, whether agents could run. Never throws. */
export async function checkClaude(options: ClaudeOptions): Promise<ClaudeReadiness> {
  let found: Installation | undefined;
  try {
    found = findClaude(options);
    const { version } = await surveyClaude(found, options.cwd, new AbortController().signal);
    const detail = "Claude Code is ready to run agents.";
    return { ready: true, command: found.command, installed: true, version, detail };
  } catch (error) {
    return {
      ready: false,
      command: found?.command ?? options.command ?? "claude",
      installed: found !== undefined,
      version: found ? await versionOf(found) : null,
      detail: error instanceof UserError ? error.message : notReady(messageOf(error)),
    };
  }
}
