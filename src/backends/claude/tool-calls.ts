import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { preview } from "../../base/text.ts";
import type { AgentObserver, ToolCall } from "../backend.ts";
import type { Shell } from "../codex/commands.ts";
import { textOf } from "../codex/items.ts";
import type { ToolRequest } from "./child.ts";
import { OUTPUT_TOOL, SEARCH_TOOL } from "./protocol.ts";
import { callTool, SHELL_TOOL, type ToolOutcome } from "./tools.ts";
import type { Item } from "./transcript.ts";

const OUTPUT_CHARACTERS = 2000;
const SUMMARY_CHARACTERS = 500;

/** A call that has no result yet. */
interface OpenCall {
  name: string;
  input: Json;
  calledAt: number;
  /** The observer has heard of it. */
  isRunning: boolean;
}

function describe(id: string, { name, input }: OpenCall): ToolCall {
  const { command, query } = isObject(input) ? input : {} as JsonObject;
  const [kind, summary]: [ToolCall["kind"], string] = name === SHELL_TOOL.name
    ? ["command", String(command)]
    : name === SEARCH_TOOL
    ? ["webSearch", String(query)]
    : ["other", `${name} ${JSON.stringify(input)}`];
  return { id, kind, summary: preview(summary, SUMMARY_CHARACTERS) };
}

/** Answers an agent's calls of our tools, and tells an observer of those and of the ones that Claude Code answers. */
export class ToolCalls {
  /** Messages that go to the model with the next result. */
  readonly messages: string[] = [];
  readonly #open = new Map<string, OpenCall>();
  readonly #served = new Set<Promise<unknown>>();

  constructor(
    private readonly shell: Shell,
    private readonly observer: AgentObserver,
    private readonly record: (item: Item) => void,
  ) {}

  /** Whether the agent waits for a tool. */
  get isRunning(): boolean {
    return [...this.#open.values()].some(({ isRunning }) => isRunning);
  }

  /** Notes a block of a response. */
  modelSaid({ type, id, name, input = null }: JsonObject): void {
    if (type !== "tool_use") return;
    const call = { name: String(name), input, calledAt: Date.now(), isRunning: false };
    this.#open.set(String(id), call);
    if (name === SEARCH_TOOL) this.#start(String(id), call);
  }

  /** Notes a result that Claude Code gave the model. Ours are known already. */
  modelWasTold({ tool_use_id, content, is_error }: JsonObject): void {
    const [id, output] = [String(tool_use_id), textOf(content)];
    const call = this.#open.get(id);
    if (!call) return;
    this.record({ type: "result", id, text: output, isError: Boolean(is_error) });
    this.#finish(id, call, { ok: !is_error, output, writeRefused: false });
  }

  /**
   * Carries out a call. Resolves with false if `signal` aborted after it had finished: its result is then stored, and
   * Claude Code has not got it. Rejects if the sandbox or the observer fails.
   */
  serve(request: ToolRequest, signal: AbortSignal): Promise<boolean> {
    const work = this.#serve(request, signal).finally(() => this.#served.delete(work));
    this.#served.add(work);
    return work;
  }

  /** Waits for the commands of a turn that is over, and reports the calls that it left as ended. */
  async abandon(): Promise<void> {
    await Promise.allSettled(this.#served);
    const running = [...this.#open].filter(([, { isRunning }]) => isRunning);
    this.#open.clear();
    for (const [id, call] of running) {
      this.observer.toolFinished({ ...describe(id, call), ok: false, output: "", writeRefused: false });
    }
  }

  async #serve({ id, name, input, reply }: ToolRequest, signal: AbortSignal): Promise<boolean> {
    const call = { name, input, calledAt: Date.now(), isRunning: false };
    this.#open.set(id, call);
    this.#start(id, call);
    const outcome = await callTool(name, input, this.shell, signal).catch((error) => {
      if (!signal.aborted) throw error;
    });
    if (!outcome) return true;
    this.record({ type: "result", id, text: outcome.output, isError: false });
    this.#finish(id, call, outcome);
    // An answer would set off the next request.
    if (signal.aborted) return false;
    reply([outcome.output, ...this.messages.splice(0)]);
    return true;
  }

  #start(id: string, call: OpenCall): void {
    call.isRunning = true;
    this.observer.toolStarted(describe(id, call));
    this.observer.activity(true);
  }

  #finish(id: string, call: OpenCall, outcome: ToolOutcome): void {
    const { name, input, calledAt, isRunning } = call;
    this.#open.delete(id);
    if (name === OUTPUT_TOOL) return;
    if (!isRunning) this.observer.toolStarted(describe(id, call));
    this.observer.toolFinished({ ...describe(id, call), ...outcome, output: outcome.output.slice(-OUTPUT_CHARACTERS) });
    const elapsedMs = Date.now() - calledAt;
    this.observer.exchanged({ call: `${name}(${JSON.stringify(input)})`, result: outcome.output, elapsedMs });
    this.observer.activity(this.isRunning);
  }
}
