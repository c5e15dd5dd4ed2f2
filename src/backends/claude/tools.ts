// The tools that we serve to Claude Code: a shell in Codex's sandbox, and the report of a missing power.
import { Buffer } from "node:buffer";
import { resolve } from "node:path";
import * as v from "valibot";
import type { Json } from "../../base/json.ts";
import { simpleCommands } from "../../base/shell.ts";
import type { Confinement } from "../../confinement/profile.ts";
import {
  aimsAtProject,
  hiddenFileIn,
  hostRefusedTo,
  refusedPaths,
  wasKeptFromWriting,
} from "../../confinement/refusals.ts";
import { SandboxFailure } from "../../confinement/run.ts";
import type { ExecResult } from "../../script/globals.ts";
import { clipped } from "../account.ts";
import { AgentError, type ToolResult } from "../backend.ts";
import { BLOCKED_REPLY, BLOCKED_TOOL, lackReportedBy, type OwnTool } from "../blocked.ts";
import { notStarted, type Shell } from "../codex/commands.ts";
import { SERVER_NAME } from "./protocol.ts";

const DEFAULT_TIMEOUT_S = 300;

/** The most time that a model can give a command. */
export const LONGEST_COMMAND_MS = 4 * 3_600_000;

/** Past 50,000, Claude Code stores a result in its home, which is hidden, and shows the model only the start. */
const RESULT_CHARACTERS = 30_000;
const GAP = "\n[… the middle is left out: ask for less at a time …]\n";

/** Linux takes no argument of 128 KiB. */
const COMMAND_BYTES = 120_000;

/** The shell, as the model is told of it. */
export const SHELL_TOOL: OwnTool = {
  name: "shell",
  description: "Runs a bash command in the working directory, and returns what it prints. Each call is a new shell " +
    "with no input, and whatever it starts ends with it, so start a server in the same call that uses it.",
  inputSchema: {
    type: "object",
    properties: {
      command: { type: "string" },
      timeout_seconds: { type: "number", description: `Default: ${DEFAULT_TIMEOUT_S}` },
    },
    required: ["command"],
  },
};

/** Every tool that we serve. */
export const TOOLS: OwnTool[] = [SHELL_TOOL, BLOCKED_TOOL];

/** Their names, as Claude Code and the model know them. */
export const TOOL_NAMES: string[] = TOOLS.map(({ name }) => `mcp__${SERVER_NAME}__${name}`);

const TIMEOUT_RULE = `timeout_seconds must be a number from 1 to ${LONGEST_COMMAND_MS / 1000}.`;
const ShellInput = v.object({
  command: v.pipe(
    v.string("command must be a string."),
    v.excludes("\0", "A command cannot hold a NUL character."),
    v.check(
      (command) => Buffer.byteLength(command) <= COMMAND_BYTES,
      `A command has at most ${COMMAND_BYTES} bytes. Do this in several calls.`,
    ),
  ),
  timeout_seconds: v.nullish(
    v.pipe(v.number(TIMEOUT_RULE), v.minValue(1, TIMEOUT_RULE), v.maxValue(LONGEST_COMMAND_MS / 1000, TIMEOUT_RULE)),
    DEFAULT_TIMEOUT_S,
  ),
}, "command is required.");

/** What came of a call. `output` is all that the model gets. */
export type ToolOutcome = Omit<ToolResult, "id" | "kind" | "summary">;

/** A sandbox can fail once because a hidden path went while it started. The command has then not run. */
async function started(run: () => Promise<ExecResult>, triesLeft = 3): Promise<ExecResult> {
  try {
    return await run();
  } catch (error) {
    if (!(error instanceof SandboxFailure)) throw error;
    // An agent whose every command fails would still answer, and its guess would pass for work.
    if (triesLeft === 1) throw new AgentError("fatal", notStarted(error));
    return started(run, triesLeft - 1);
  }
}

/** `apply_patch` does not say why it could not write. */
function wasPatchRefused(command: string, output: string, sandbox: Confinement): boolean {
  if (sandbox.canWrite || !simpleCommands(command)?.some(({ program }) => program === "apply_patch")) return false;
  const paths = [...output.matchAll(/^Failed to (?:write|delete) file (.+)|^Failed to create parent \w+ for (.+)/gm)];
  return aimsAtProject(paths.map(([, file, other]) => resolve(sandbox.cwd, file ?? other!)), sandbox);
}

async function runCommand(input: Json, shell: Shell, signal: AbortSignal): Promise<ToolOutcome> {
  const parsed = v.safeParse(ShellInput, input);
  if (!parsed.success) return { ok: false, output: parsed.issues[0].message, writeRefused: false };
  const [{ command, timeout_seconds: seconds }, { sandbox }] = [parsed.output, shell];
  const { ok, exitCode, stdout, stderr, timedOut } = await started(() =>
    shell.run(`exec 2>&1; ${command}`, seconds * 1000, signal)
  );
  const printed = stdout + stderr;
  const ending = timedOut
    ? `Stopped after ${seconds} s. To allow more, pass timeout_seconds.`
    : `Exit code ${exitCode}`;
  const [host, file] = ok ? [] : [hostRefusedTo(command, printed, sandbox), hiddenFileIn(command, printed, sandbox)];
  return {
    ok,
    output: clipped(printed, RESULT_CHARACTERS, GAP) + (ok ? "" : `\n[${ending}]`) || "(no output)",
    writeRefused: wasKeptFromWriting(command, sandbox.cwd, refusedPaths(printed), sandbox) ||
      wasPatchRefused(command, printed, sandbox),
    lack: host ? { need: "network", target: host } : file ? { need: "file", target: file } : undefined,
  };
}

/** Carries out a call of one of `TOOLS`. Rejects with the reason of `signal`, or if the sandbox is broken. */
export async function callTool(name: string, input: Json, shell: Shell, signal: AbortSignal): Promise<ToolOutcome> {
  if (name === SHELL_TOOL.name) return await runCommand(input, shell, signal);
  const lack = lackReportedBy(input, shell.sandbox.hiddenFiles);
  return { ok: true, output: BLOCKED_REPLY, writeRefused: false, lack };
}
