import { Buffer } from "node:buffer";
import { abortable } from "../../base/async.ts";
import type { Json, JsonObject } from "../../base/json.ts";
import { AgentError, type AgentSession, type AgentSpec } from "../backend.ts";
import { TurnFailure } from "../codex/failures.ts";
import { CONTINUE_MESSAGE } from "../prompts.ts";
import { Dialogue, type DialogueOptions } from "./dialogue.ts";
import { answerRule } from "./prompts.ts";
import { finishedWorkIn, header, type Item } from "./transcript.ts";

/** A schema is an argument, and Linux takes none of 128 KiB. */
const SCHEMA_BYTES = 120_000;

/** What a session works with. */
export interface SessionOptions extends Omit<DialogueOptions, "messages" | "record"> {
  spec: Pick<AgentSpec, "transcript" | "history">;
  /** The schemas that Claude Code or the provider has refused in this run. */
  refusedSchemas: WeakSet<JsonObject>;
  onClosed(): void;
}

/** What the engine last asked for. */
interface Question {
  words: { type: "task" | "message"; text: string };
  schema: JsonObject | undefined;
  /** Where in the transcript its answer can begin. */
  from: number;
  isHeard: boolean;
}

/** A process, and the schema that it was started for. */
interface Running {
  dialogue: Dialogue;
  schema: JsonObject | undefined;
  hasOutputTool: boolean;
  /** It carries on from earlier work, given whole. */
  inheritsWhole: boolean;
}

/** One agent's conversation. It stays in one process, whose cache a retry keeps, unless that is lost. */
export class ClaudeSession implements AgentSession {
  /** Of the earlier calls on its thread, and of this one. */
  #history: Json[];
  #transcript: Json[];
  /** Items that wait for the model's first work, so that a refused try changes nothing. */
  #unsaved: Item[] = [];
  #running: Running | undefined;
  #prompt: string | undefined;
  #question: Question | undefined;
  #condenses = false;
  #closed: Promise<void> | undefined;

  constructor(private signal: AbortSignal, private readonly options: SessionOptions) {
    this.#history = options.spec.history ?? [];
    this.#transcript = [...options.spec.transcript];
  }

  turn(text: string, schema?: JsonObject): Promise<string> {
    const isFirst = this.#prompt === undefined;
    this.#prompt ??= text;
    const words = { type: isFirst ? "task" as const : "message" as const, text };
    this.#question = { words, schema, from: this.#transcript.length, isHeard: false };
    const arrived = isFirst && finishedWorkIn(this.#transcript).answer;
    return arrived ? Promise.resolve(arrived) : this.retry(this.signal);
  }

  async retry(signal: AbortSignal): Promise<string> {
    this.signal = signal;
    for (;;) {
      try {
        await this.#ask(signal);
        return this.#answer() ?? "";
      } catch (error) {
        // It is paid for, whatever then ended the turn.
        const answer = this.#answer();
        if (answer !== undefined) return answer;
        if (!(error instanceof TurnFailure && this.#askForLess(error))) throw error;
        await this.#endProcess();
      }
    }
  }

  tell(message: string): Promise<void> {
    return Promise.resolve(this.#running?.dialogue.tell(message));
  }

  /** No command outlives its turn. */
  async rest(): Promise<void> {
    await this.#running?.dialogue.settled();
  }

  resume(signal: AbortSignal): void {
    this.#history = [...this.#history, ...this.#transcript];
    [this.#transcript, this.#unsaved] = [[], [header()]];
    this.#prompt = undefined;
    this.signal = signal;
  }

  close(): Promise<void> {
    return this.#closed ??= this.#endProcess().then(this.options.shell.close).then(this.options.onClosed);
  }

  #answer(): string | undefined {
    return finishedWorkIn([header(), ...this.#transcript.slice(this.#question!.from)]).answer;
  }

  async #endProcess(): Promise<void> {
    const running = this.#running;
    await running?.dialogue.close();
    if (this.#running === running) this.#running = undefined;
  }

  /** Chooses a plainer request, if the schema or the earlier work may be what was refused. */
  #askForLess({ kind, refused }: TurnFailure): boolean {
    if (!this.#running) return false;
    const { dialogue, schema, hasOutputTool, inheritsWhole } = this.#running;
    // An answer is checked against the whole schema anyway.
    if (refused === "schema" && hasOutputTool) return Boolean(this.options.refusedSchemas.add(schema!));
    return this.#condenses = inheritsWhole && !dialogue.hasWorked && (refused === "length" || kind === "unexplained");
  }

  async #ask(signal: AbortSignal): Promise<void> {
    const question = this.#question!;
    if (this.#running) {
      const { dialogue, schema } = this.#running;
      await abortable(dialogue.settled(), signal);
      if (dialogue.isLost || JSON.stringify(schema) !== JSON.stringify(question.schema)) await this.#endProcess();
    }
    signal.throwIfAborted();
    if (this.#closed) throw new AgentError("transient", "The agent was closed.");
    const words = !this.#running ? this.#opening() : question.isHeard ? undefined : question.words;
    question.isHeard = true;
    await (this.#running ??= this.#start(question.schema)).dialogue.run(words, signal);
  }

  /** What a new process is told first. */
  #opening(): Question["words"] {
    const { messages, answer } = finishedWorkIn(this.#transcript);
    if (!messages.length) return { type: "task", text: this.#prompt! };
    return answer === undefined ? { type: "message", text: CONTINUE_MESSAGE } : this.#question!.words;
  }

  #start(schema: JsonObject | undefined): Running {
    const { purpose, systemPrompt, refusedSchemas } = this.options;
    const hasOutputTool = schema !== undefined && !refusedSchemas.has(schema) &&
      Buffer.byteLength(JSON.stringify(schema)) <= SCHEMA_BYTES;
    this.#unsaved = [header(this.#condenses)];
    const { messages } = finishedWorkIn([...this.#history, ...this.#transcript, ...this.#unsaved]);
    const dialogue = new Dialogue({
      ...this.options,
      purpose: { ...purpose, schema: hasOutputTool ? schema : undefined },
      systemPrompt: [...systemPrompt, ...schema ? [answerRule(schema, hasOutputTool)] : []],
      messages,
      record: (item) => this.#record(item),
    });
    return { dialogue, schema, hasOutputTool, inheritsWhole: messages.length > 0 && !this.#condenses };
  }

  #record(item: Item): void {
    this.#unsaved.push(item);
    if (item.type === "task" || item.type === "message") return;
    this.#condenses = false;
    for (const saved of this.#unsaved.splice(0)) {
      this.#transcript.push(saved);
      this.options.observer.item(saved);
    }
  }
}
