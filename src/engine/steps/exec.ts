import { invalidInput } from "../../base/errors.ts";
import { hashJson } from "../../base/hash.ts";
import { preview, shellCommand } from "../../base/text.ts";
import { type Ending, type Fact, isFailure } from "../../journal/entries.ts";
import type { Call } from "../../journal/state.ts";
import { currentTree } from "../../journal/worktrees.ts";
import type { HostCall } from "../../script/host.ts";
import { capabilitiesOf } from "../agent/profile.ts";
import type { LiveStep, PendingStep, Settle, StepSpec } from "../lifecycle.ts";
import { worktreeClaim } from "../worktrees.ts";
import type { StepCaller } from "./mod.ts";

const DEFAULT_TIMEOUT_MS = 10 * 60_000;
const MAX_COMMANDS = 100_000;
const LABEL_LENGTH = 80;
const TEXT_LENGTH = 1000;

class CommandStep implements StepSpec {
  readonly kind = "exec";
  readonly isWork = true;
  readonly identity: string;
  readonly key: string | undefined;
  readonly canChangeProject: boolean;
  readonly #command: NonNullable<Fact<"workflow.call.started">["command"]>;
  #exitCode: number | null = null;
  #hasSlot = false;

  constructor(private readonly asked: HostCall<"exec">, private readonly caller: StepCaller, phase: string | null) {
    const { command, options: { worktree, readOnly, timeoutMs, key, label } } = asked;
    const { run, runtime } = caller.context;
    const capabilities = {
      ...capabilitiesOf(runtime.grants, worktree !== undefined, readOnly),
      webSearch: false,
      mcpServers: [],
    };
    const text = preview(typeof command === "string" ? command : shellCommand(command), TEXT_LENGTH);
    this.#command = { label: preview(label ?? key ?? text, LABEL_LENGTH), phase, text, key, readOnly, capabilities };
    this.identity = hashJson([
      this.kind,
      command,
      readOnly,
      timeoutMs,
      worktree,
      worktree && currentTree(run, worktree),
    ]);
    this.key = key;
    this.canChangeProject = capabilities.write === "workspace";
  }

  started(callKey: string): Fact {
    const [name, past] = [this.asked.options.worktree, this.caller.context.run.steps.get(callKey)];
    // One that is replayed keeps the capabilities that it ran with.
    const { capabilities } = past?.ending && past.started?.command || this.#command;
    const place = name === undefined
      ? undefined
      : { name, action: capabilities.write === "none" ? "read" : "write" } as const;
    return {
      kind: "workflow.call.started",
      callKey,
      stepKind: this.kind,
      isWork: true,
      command: { ...this.#command, capabilities },
      place,
    };
  }

  enqueue(start: () => boolean): void {
    const { worktrees, commands } = this.caller.context;
    const take = (): boolean => start() && (this.#hasSlot = true);
    worktrees.reserve(this.asked.options.worktree, (hasBegun) => commands.enqueue(take, hasBegun ? "early" : "last"));
  }

  async run({ call, signal, dispatch }: LiveStep): Promise<string> {
    const { worktrees, exec, store, note } = this.caller.context;
    const [{ command, options: { timeoutMs = DEFAULT_TIMEOUT_MS } }, { capabilities }] = [this.asked, this.#command];
    const place = await worktrees.enter(call.step, capabilities.write !== "none");
    await dispatch();
    // A resume must know that it may have had an effect.
    if (capabilities.write !== "none" || capabilities.network || capabilities.hosts) await store.sync();
    const spec = { command, ...place, capabilities, timeoutMs, readOnly: this.#command.readOnly };
    const result = await exec(spec, signal, (message) => note({ kind: "notice", message }));
    this.#exitCode = result.exitCode;
    return JSON.stringify(result);
  }

  ended({ step: { key: callKey } }: Call, ending: Ending): Fact {
    return isFailure(ending)
      ? { kind: "workflow.call.failed", callKey, ...ending }
      : { kind: "workflow.call.completed", callKey, ...ending, exitCode: this.#exitCode };
  }

  finish(): void {
    if (this.#hasSlot) this.caller.context.commands.release();
  }
}

/** `exec()` */
export function callExec(asked: HostCall<"exec">, caller: StepCaller, settle: Settle): PendingStep {
  const { context: { run, turns, stop }, steps, scope } = caller;
  const { worktree, readOnly = false, phase = caller.phase } = asked.options;
  if (run.attempt.commands.length >= MAX_COMMANDS) {
    stop(invalidInput(`The run would pass its limit of ${MAX_COMMANDS} commands. Let each do more.`));
  }
  const begin = (finish: Settle): PendingStep => steps.take(scope, new CommandStep(asked, caller, phase), finish);
  return worktree === undefined ? begin(settle) : turns.take([worktreeClaim(worktree, readOnly)], begin, settle);
}
