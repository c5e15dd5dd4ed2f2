// A script's own commands. They get what an agent's would, through `codex sandbox` in place of a thread.
import { existsSync } from "node:fs";
import { invalidInput, messageOf } from "../../base/errors.ts";
import { real } from "../../base/paths.ts";
import { preview, shellCommand } from "../../base/text.ts";
import type { CodexConfig, Requirements } from "../../codex/protocol.ts";
import type { Confiner } from "../../confinement/confiner.ts";
import { networkProblem } from "../../confinement/network.ts";
import type { Access, Confinement } from "../../confinement/profile.ts";
import { hiddenFileIn, refusedHostIn, refusedPaths, wasKeptFromWriting } from "../../confinement/refusals.ts";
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
  const [file, host] = [hiddenFileIn(line, output, sandbox), refusedHostIn(output)];
  if (file) {
    return `A command failed on the hidden file ${file}. To allow that, pass ${shellCommand(["--agent-read", file])}.`;
  }
  if (host) return `A command was stopped from reaching ${host}. To allow that, add it to --agent-network.`;
  if (readOnly || sandbox.canWrite || !wasKeptFromWriting(line, sandbox.cwd, refusedPaths(output), sandbox)) return;
  return `A command was kept from writing. To allow that, pass --agent-file-write ${
    worktree ? "enabled" : "workspace"
  }.`;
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

  /** Rejects with a `WorkflowError` if no command can run. */
  async run(spec: CommandSpec, signal: AbortSignal, notice: (message: string) => void): Promise<ExecResult> {
    const { confiner, requirements } = this;
    const { command, capabilities, timeoutMs } = spec;
    const { config } = await (await this.server()).userSetup(real(spec.cwd));
    const access = accessFor(spec, requirements);
    const proxy = { proxyProblem: () => this.#proveProxy(access, config) };
    const proxyProblem = await networkProblemOn(proxy, access.network, { config, requirements });
    const refusal = policyProblem(requirements, capabilities) ??
      (capabilities.hosts && proxyProblem && hostsRefusal(proxyProblem));
    if (refusal) throw invalidInput(refusal);
    if (proxyProblem) notice(noLoopbackNotice(proxyProblem));
    const argv = typeof command === "string"
      ? [existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh", "-c", command]
      : command;
    return await confiner.within(proxyProblem ? { ...access, network: "closed" } : access, async (sandbox) => {
      const problem = await confiner.problemWith(sandbox);
      if (problem) throw invalidInput(problem);
      const settings = this.#settings(sandbox, config);
      const result = await runConfined(confiner.codex, sandbox, { argv, ...settings, timeoutMs }, signal).catch(
        (error) => {
          const message = `Codex's sandbox did not start a command (${
            preview(messageOf(error), 500)
          }). Mend that, and resume.`;
          throw error instanceof SandboxFailure ? invalidInput(message) : error;
        },
      );
      const lack = !result.ok && lackNotice(spec, result.stdout + result.stderr, sandbox);
      if (lack) notice(lack);
      return result;
    });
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
