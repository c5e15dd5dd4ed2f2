import { Buffer } from "node:buffer";
import { type FailureReason, WorkflowError } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import type { Commands, Reply } from "../guest/protocol.ts";
import {
  type CallOutcome,
  MAX_VALUE_BYTES,
  type Sandbox,
  type ScriptHost,
  type ScriptInput,
  type ScriptState,
} from "../host.ts";
import type { Script } from "../script.ts";
import type { Machine } from "./machine.ts";
import { GuestError, Realm } from "./realm.ts";
import { Reports } from "./reports.ts";
import { requestHandler } from "./requests.ts";

/** How often a script that keeps computing is asked where it is. Once it has been stopped, it cannot be asked. */
const SAMPLE_EVERY_MS = 20;

/** Why `json` is too large to cross, if it is. */
function oversize(what: string, json: string): string | undefined {
  const bytes = json.length * 3 <= MAX_VALUE_BYTES ? 0 : Buffer.byteLength(json);
  if (bytes <= MAX_VALUE_BYTES) return undefined;
  return `${what} has ${bytes} bytes of JSON; the limit is ${MAX_VALUE_BYTES / 2 ** 20} MiB. Keep bulk data in files.`;
}

/** Throws unless `json` is JSON. */
function verified(json: string): string {
  JSON.parse(json);
  return json;
}

/** One script in a realm of its own. */
export class RunningScript implements Sandbox {
  readonly #reports: Reports;
  readonly #answer: (request: string, values: Json[]) => Reply;
  #realm: Realm | undefined;
  #state: ScriptState = { status: "waiting" };
  #sample = { at: 0, heapBytes: 0, whereabouts: null as Json };

  constructor(readonly machine: Machine, readonly script: Script, readonly input: ScriptInput, host: ScriptHost) {
    this.#reports = new Reports(script);
    this.#answer = requestHandler(host, this.#reports);
  }

  start(): ScriptState {
    return this.#step(() => {
      const { code, absent } = this.script.compiled;
      const receive = (request: string, json: string): string => JSON.stringify(this.#receive(request, json));
      this.#realm = new Realm(this.machine.wasm, code, { receive, poll: () => this.#poll() });
      const freezesArgs = this.script.dialect === "ultracode";
      this.#command("start", JSON.stringify({ ...this.input, absent, freezesArgs } satisfies Commands["start"]));
    });
  }

  settle(id: number, outcome: CallOutcome, mayTakeLong?: boolean): ScriptState {
    const send = (json: string): ScriptState => this.#step(() => this.#command("settle", json), mayTakeLong);
    if ("error" in outcome) return send(JSON.stringify({ id, ...outcome }));
    const message = oversize("The answer", outcome.json);
    if (message) return this.settle(id, { error: { code: "workflow_input_invalid", message } });
    return send(`{"id":${id},"value":${outcome.json}}`);
  }

  finish(): Exclude<ScriptState, { status: "waiting" }> {
    return this.#step(() => {
      this.#command("finish", "null");
      if (this.#state.status !== "waiting") return;
      const message = "The script waits for a promise that can never settle: no agent, workflow or timer is pending.";
      this.#failHere("workflow_failed", message);
    }) as Exclude<ScriptState, { status: "waiting" }>;
  }

  dispose(): void {
    if (!this.machine.failure) this.#realm?.dispose();
    this.#realm = undefined;
  }

  #step(step: () => void, mayTakeLong?: boolean): ScriptState {
    if (this.#state.status === "failed") return this.#state;
    const { machine } = this;
    this.#sample = { at: performance.now(), heapBytes: machine.wasm.heap.bytes.length, whereabouts: null };
    machine.run(step, (message) => this.#reports.locate(this.#sample.whereabouts, message), mayTakeLong);
    if (machine.failure) this.#fail({ status: "failed", error: machine.failure });
    return this.#state;
  }

  #command(command: keyof Commands, json: string): void {
    const realm = this.#realm!;
    realm.send(command, json);
    while (this.#state.status !== "failed" && realm.runJobs()) this.#poll();
  }

  #where(): Json {
    try {
      return JSON.parse(this.#realm!.send("where", "null"));
    } catch (error) {
      // The guest has no room to answer when the script has filled its stack.
      if (error instanceof GuestError) return this.#sample.whereabouts;
      throw error;
    }
  }

  #poll(): void {
    const { heap } = this.machine.wasm;
    const [at, heapBytes] = [performance.now(), heap.bytes.length];
    if (!heap.isExhausted && (at - this.#sample.at > SAMPLE_EVERY_MS || heapBytes > this.#sample.heapBytes)) {
      this.#sample = { ...this.#sample, at, heapBytes };
      this.#sample.whereabouts = this.#where();
    }
    this.machine.checkLimits();
  }

  /** The first failure stands. */
  #fail(state: ScriptState & { status: "failed" }): void {
    if (this.#state.status !== "failed") this.#state = state;
  }

  #failHere(reason: FailureReason, message: string): void {
    this.#fail({ status: "failed", error: new WorkflowError(reason, this.#reports.locate(this.#where(), message)) });
  }

  #receive(request: string, json: string): Reply {
    if (request === "failed" && this.machine.wasm.heap.isExhausted) this.#sample.whereabouts ??= JSON.parse(json)[0];
    this.#poll();
    if (this.#state.status === "failed") return {};
    const tooLarge = oversize(request === "returned" ? "The result" : `What ${request}() was given`, json);
    if (request === "returned") {
      if (tooLarge) this.#failHere("workflow_failed", tooLarge);
      else this.#state = { status: "returned", json: verified(json) };
      return {};
    }
    const values: Json[] = JSON.parse(json);
    if (request === "failed") {
      const { code = "workflow_failed", name, message, overLimit } = this.#reports.read(values[0]);
      this.#fail({ status: "failed", error: new WorkflowError(code, message), errorName: name, overLimit });
      return {};
    }
    const isCut = request === "log" || request === "dropped";
    if (tooLarge && !isCut) return { error: { code: "workflow_input_invalid", message: tooLarge } };
    this.machine.isInHost = true;
    const reply = this.#answer(request, values);
    this.machine.isInHost = false;
    return reply;
  }
}
