import { closeSync } from "node:fs";
import { messageOf } from "../../base/errors.ts";
import { preview } from "../../base/text.ts";
import { integer } from "../../base/values.ts";
import { deliver, prepareDelivery, recordOutcome } from "../../relay/mod.ts";
import { type Environment, variable } from "../../relay/variables.ts";
import { onStopSignal } from "../signals.ts";
import { answerLauncher, receiveOrder } from "../worker.ts";
import { captureOutput } from "./capture.ts";
import { failedToStop, membersOf, stopGroup } from "./group.ts";
import { logPath } from "./log-files.ts";
import {
  advanceProcessRecord,
  type Ended,
  ended,
  outcomeOfProcess,
  type ProcessGroup,
  type ProcessRecord,
  updateProcessRecord,
} from "./record.ts";
import { type CallerSandbox, spawnCommand, type SpawnedCommand } from "./spawn.ts";

/** A record has room for these, and the others are found through them. */
const MAX_LEFTOVERS = 50;
const LOG_BYTES = { standard: 16 * 1024 * 1024, min: 1024, max: 1024 * 1024 * 1024 };

/** What a worker needs beyond the record, and what is never stored. */
export interface ProcessOrder {
  env: Environment;
  confinement?: CallerSandbox;
}

/** Why a command is being stopped, as the end that it then gets. */
type Stop = Pick<Ended, "status" | "errorMessage">;

function maxLogBytes(env: Environment): number {
  const given = integer(1, Infinity).parse(variable(env, "MAX_LOG_BYTES") ?? "") ?? LOG_BYTES.standard;
  return Math.min(LOG_BYTES.max, Math.max(LOG_BYTES.min, given));
}

async function whyNotConfined(directory: string): Promise<string> {
  const { text } = (await import("./log-reader.ts")).readLog(logPath(directory, "stderr"), 1024, false);
  return `The command did not start in the sandbox: ${preview(text, 500) || "codex sandbox gave no reason"}`;
}

async function stopCommand({ exit }: SpawnedCommand, group: ProcessGroup, stop: Stop): Promise<Ended> {
  const survivors = await stopGroup(group);
  if (survivors.length) return failedToStop(survivors);
  return ended(stop.status, { ...await exit, ...stop });
}

/** One job in its worker, from the spawn of its command to its end. */
class Supervisor {
  readonly #stopped: Promise<Stop>;
  #stop!: (stop: Stop) => void;
  /** False when the sandbox ended without running the command. */
  #hasRun = false;

  constructor(readonly directory: string, readonly order: ProcessOrder) {
    this.#stopped = new Promise((resolve) => this.#stop = resolve);
  }

  /** Stops the command. Only the first call counts. */
  stop(stop: Stop): void {
    this.#stop(stop);
  }

  async #follow(command: SpawnedCommand): Promise<Ended> {
    const first = await Promise.race([command.running, this.#stopped]);
    const group = first && "leader" in first ? first : command.group;
    this.#hasRun = first !== undefined;
    await updateProcessRecord(this.directory, ({ state }) => ({
      started: { at: new Date().toISOString(), group },
      state: first === group && state.status === "starting" ? { status: "running" } : state,
    }));
    if (first === group) {
      answerLauncher({});
      prepareDelivery(this.directory);
    }
    const event = await Promise.race([command.exit, this.#stopped]);
    if ("status" in event) return stopCommand(command, group, event);
    const leftovers = membersOf(group).slice(0, MAX_LEFTOVERS);
    const status = event.exitCode === 0 && this.#hasRun ? "completed" : "failed";
    return ended(status, { ...event, leftovers: leftovers.length ? leftovers : undefined });
  }

  /** Runs the command, and resolves once all its output is in the logs. */
  async run(record: ProcessRecord): Promise<Ended> {
    const { env, confinement } = this.order;
    const captures = captureOutput(this.directory, maxLogBytes(env));
    const output = captures.map(({ writeEnd }) => writeEnd);
    let command: SpawnedCommand | undefined;
    let end: Ended;
    try {
      command = await spawnCommand(record, env, confinement, output).finally(() => output.forEach(closeSync));
      end = await this.#follow(command);
    } catch (error) {
      if (command) await stopGroup(command.group);
      end = ended("failed", { errorMessage: messageOf(error) });
    }
    const fault = (await Promise.all(captures.map((capture) => capture.finish()))).find(Boolean);
    if (fault) end.errorMessage ??= `The logs are incomplete: ${fault}.`;
    if (!this.#hasRun) end.errorMessage ??= await whyNotConfined(this.directory);
    return end;
  }
}

/** The life of a process job's worker: run the command, save how it ended, and only then announce it. */
export async function superviseProcess(directory: string): Promise<void> {
  const order = await receiveOrder<ProcessOrder>();
  if (!order) return;
  const supervisor = new Supervisor(directory, order);
  const releaseSignals = onStopSignal(() => supervisor.stop({ status: "cancelled", errorMessage: null }));
  const record = await updateProcessRecord(directory, ({ state }) => {
    return state.status === "queued" ? { state: { status: "starting" } } : undefined;
  });
  const { timeoutMs, state } = record;
  const timedOut: Stop = { status: "failed", errorMessage: `Timed out after ${timeoutMs} ms.` };
  const timer = timeoutMs ? setTimeout(() => supervisor.stop(timedOut), timeoutMs) : undefined;
  const end = state.status !== "starting"
    ? ended("cancelled")
    : await supervisor.run(record).catch((error) => ended("failed", { errorMessage: messageOf(error) }));
  clearTimeout(timer);
  const saved = await advanceProcessRecord(directory, end);
  await recordOutcome(directory, outcomeOfProcess(saved)!);
  answerLauncher({});
  releaseSignals();
  await deliver(directory);
}
