// The commands of a script, and of another backend's agents. They get what a Codex agent's would, through
// `codex sandbox` in place of a thread.
import { existsSync } from "node:fs";
import { invalidInput } from "../../base/errors.ts";
import { userHome } from "../../base/homes.ts";
import { isWithin, real } from "../../base/paths.ts";
import { preview, shellCommand } from "../../base/text.ts";
import type { CodexConfig, Requirements } from "../../codex/protocol.ts";
import type { Confiner } from "../../confinement/confiner.ts";
import { networkProblem } from "../../confinement/network.ts";
import type { Access, Confinement } from "../../confinement/profile.ts";
import { hiddenFileIn, hostRefusedTo, refusedPaths, wasKeptFromWriting } from "../../confinement/refusals.ts";
import { type ConfinedCommand, runConfined, SandboxFailure } from "../../confinement/run.ts";
import { newMark } from "../../confinement/stray-sandboxes.ts";
import type { ExecResult } from "../../script/globals.ts";
import type { CommandSpec } from "../backend.ts";
import { policyProblem } from "./checks.ts";
import type { CodexServer } from "./server.ts";
import { accessFor, hostsRefusal, networkProblemOn, noLoopbackNotice } from "./survey.ts";
import { commandSettings } from "./thread-settings.ts";

const PROOF_TIMEOUT_MS = 60_000;

/** What is said of a command that failed for want of a grant. */
function lackNotice(
  { command, worktree, readOnly }: CommandSpec,
  output: string,
  sandbox: Confinement,
): string | undefined {
  const line = typeof command === "string" ? command : shellCommand(command);
  const [file, host] = [hiddenFileIn(line, output, sandbox), hostRefusedTo(line, output, sandbox)];
  if (file) {
    return `A command failed on the hidden file ${file}. To allow that, pass ${shellCommand(["--agent-read", file])}.`;
  }
  if (host) return `A command was stopped from reaching ${host}. To allow that, add it to --agent-network.`;
  const refused = refusedPaths(output);
  if (readOnly || sandbox.canWrite || !wasKeptFromWriting(line, sandbox.cwd, refused, sandbox)) {
    const isInHome = (path: string): boolean =>
      isWithin(path, userHome()) && ![sandbox.checkout, sandbox.project].some((top) => isWithin(path, top));
    return refused.some(isInHome)
      ? "A command failed to write in your home, which no grant allows. Point it elsewhere, as in HOME=$TMPDIR COMMAND."
      : undefined;
  }
  return `A command was kept from writing. To allow that, pass --agent-file-write ${
    worktree ? "enabled" : "workspace"
  }.`;
}

/** What is said of a sandbox that started no command. */
export function notStarted({ message }: SandboxFailure): string {
  return `Codex's sandbox did not start a command (${preview(message, 500)}). Mend that, and resume.`;
}

/** One sandbox, with a scratch space that lasts over all the commands in it. */
export interface Shell {
  sandbox: Confinement;
  /** Codex's, for its directory. */
  config: CodexConfig;
  codexHome: string;
  /** Each way in which it hides too little. */
  gaps: string[];
  /** Runs a shell line, or a program and its arguments. Rejects as `runConfined` does. */
  run(command: string | string[], timeoutMs: number, signal: AbortSignal): Promise<ExecResult>;
  /** Removes the scratch space. Never rejects. */
  close(): Promise<void>;
}

/** Runs the commands of one run. */
export class CommandRunner {
  #proxyProblem: Promise<string | undefined> | undefined;
  readonly #mark = newMark();

  constructor(
    private readonly confiner: Confiner,
    private readonly requirements: Requirements | null,
    private readonly server: () => Promise<CodexServer>,
  ) {}

  /** Runs a script's command. Rejects with a `WorkflowError` if no command can run. */
  async run(spec: CommandSpec, signal: AbortSignal, notice: (message: string) => void): Promise<ExecResult> {
    const shell = await this.open(spec, notice);
    try {
      const result = await shell.run(spec.command, spec.timeoutMs, signal);
      const lack = !result.ok && lackNotice(spec, result.stdout + result.stderr, shell.sandbox);
      if (lack) notice(lack);
      return result;
    } catch (error) {
      throw error instanceof SandboxFailure ? invalidInput(notStarted(error)) : error;
    } finally {
      await shell.close();
    }
  }

  /** A sandbox that has been proven. Rejects with a `WorkflowError` if no command can run in it. */
  async open(place: Omit<CommandSpec, "command" | "timeoutMs">, notice: (message: string) => void): Promise<Shell> {
    const { confiner, requirements } = this;
    const { capabilities } = place;
    const { config } = await (await this.server()).userSetup(real(place.cwd));
    const access = accessFor(place, requirements);
    const proxy = { proxyProblem: () => this.#proveProxy(access, config) };
    const proxyProblem = await networkProblemOn(proxy, access.network, { config, requirements });
    const refusal = policyProblem(requirements, capabilities) ??
      (capabilities.hosts && proxyProblem && hostsRefusal(proxyProblem));
    if (refusal) throw invalidInput(refusal);
    if (proxyProblem) notice(noLoopbackNotice(proxyProblem));
    const granted: Access = proxyProblem ? { ...access, network: "closed" } : access;
    const { confinement: sandbox, scratch, gaps } = await confiner.confine(granted);
    const problem = await confiner.problemWith(sandbox);
    if (problem) {
      await scratch.remove();
      throw invalidInput(problem);
    }
    return {
      sandbox,
      config,
      gaps,
      codexHome: confiner.codex.env.CODEX_HOME!,
      run: (command, timeoutMs, signal): Promise<ExecResult> => {
        const argv = typeof command === "string"
          ? [existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh", "-c", command]
          : command;
        return runConfined(confiner.codex, sandbox, { argv, ...this.#settings(sandbox, config), timeoutMs }, signal);
      },
      close: () => scratch.remove(),
    };
  }

  #settings(sandbox: Confinement, config: CodexConfig): Pick<ConfinedCommand, "settings" | "isManaged"> {
    const { env } = this.confiner.codex;
    return {
      settings: commandSettings({ sandbox, config, env, mark: this.#mark }),
      isManaged: this.requirements !== null,
    };
  }

  /** `codex sandbox` starts a proxy of its own, so the app-server's proof says nothing of it. */
  #proveProxy({ cwd, worktree }: Access, config: CodexConfig): Promise<string | undefined> {
    const { confiner } = this;
    return this.#proxyProblem ??= confiner.within({
      cwd,
      worktree,
      canWrite: false,
      network: { hosts: ["proof.invalid"] },
    }, (sandbox) =>
      networkProblem(async (argv) => {
        const command = { argv, ...this.#settings(sandbox, config), timeoutMs: PROOF_TIMEOUT_MS };
        const { ok, stderr } = await runConfined(confiner.codex, sandbox, command, new AbortController().signal);
        return ok ? undefined : stderr || "its proof failed";
      }));
  }
}
