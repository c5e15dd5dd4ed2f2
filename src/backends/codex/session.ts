// The service takes fewer schemas than its documentation allows. An answer is checked against the whole schema anyway,
// so one that it refuses is sent without its constraints, and then only as text.
import { abortable } from "../../base/async.ts";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import type { Confinement } from "../../confinement/profile.ts";
import { mapChildren, NUMBER_KEYWORDS, STRING_KEYWORDS } from "../../schema/keywords.ts";
import type { AgentObserver, AgentSession, AgentSpec } from "../backend.ts";
import { Dialogue } from "./dialogue.ts";
import { classifyRequestError, TurnFailure } from "./failures.ts";
import { CONTINUE_MESSAGE, RECONNECT_MESSAGE, schemaMessage } from "../prompts.ts";
import { Thread } from "./thread.ts";
import { type Carryover, CARRYOVERS, type FinishedWork, finishedWorkIn, tryHeader } from "./transcript.ts";

const CONSTRAINTS = new Set([...NUMBER_KEYWORDS, ...STRING_KEYWORDS, "minItems", "maxItems"]);

const LOST_HISTORY =
  "The provider refused the earlier calls of a thread, even in short, so its agent went on without them.";

function withoutConstraints(node: Json): Json {
  if (!isObject(node)) return node;
  const kept = Object.entries(node).filter(([keyword]) => !CONSTRAINTS.has(keyword));
  return { ...Object.fromEntries(kept), ...mapChildren(node, "#", (child) => withoutConstraints(child.node)) };
}

/** Remembers, for all the agents of a run, which form of each schema the provider takes. */
export class SchemaFallback {
  readonly #forms = new WeakMap<JsonObject, JsonObject | undefined>();

  /** What to send for `schema`: itself, a looser one, or none. */
  formOf(schema: JsonObject): JsonObject | undefined {
    return this.#forms.has(schema) ? this.#forms.get(schema) : schema;
  }

  /** Notes that this form of `schema` was refused. */
  refused(schema: JsonObject, form: JsonObject): void {
    if (form !== this.formOf(schema)) return;
    const looser = withoutConstraints(form) as JsonObject;
    this.#forms.set(schema, JSON.stringify(looser) === JSON.stringify(form) ? undefined : looser);
  }
}

/** A thread that has been started for an agent. */
export interface AgentThread {
  thread: Thread;
  sandbox: Confinement;
  removeScratch(): Promise<void>;
  /** The project's AGENTS.md, which goes before the prompt. */
  projectInstructions: string | undefined;
  /** Tries the thread's sandbox, and says what is wrong with it. */
  sandboxProblem(): Promise<string | undefined>;
}

/** What a session works with. */
export interface SessionOptions {
  /** With an effort that its model takes. */
  spec: AgentSpec;
  provider: string;
  isRunModel: boolean;
  observer: AgentObserver;
  schemas: SchemaFallback;
  /** Starts another thread for the agent, on a server that lives. */
  startThread(signal: AbortSignal): Promise<AgentThread>;
}

/** What the engine last asked for. */
interface Question {
  message: string;
  schema: JsonObject | undefined;
}

/** One agent's conversation. It stays on one thread, whose cache and commands a retry keeps, unless that is lost. */
export class CodexSession implements AgentSession {
  /** Of the earlier calls on its thread, and of this one. */
  #history: Json[];
  #transcript: Json[];
  #dialogue: Dialogue;
  #signal: AbortSignal;
  #prompt: string | undefined;
  #question: Question | undefined;
  /** What the model has yet to be told. */
  #unheard: string | undefined;
  #inherits: Carryover = "whole";
  /** The schema that this thread has been given as text. */
  #spelledOut: JsonObject | undefined;

  constructor(first: AgentThread, signal: AbortSignal, private readonly options: SessionOptions) {
    this.#history = options.spec.history ?? [];
    this.#transcript = [...options.spec.transcript];
    this.#signal = signal;
    this.#dialogue = this.#dialogueOn(first);
  }

  turn(message: string, schema?: JsonObject): Promise<string> {
    const arrived = this.#prompt === undefined ? this.#ownWork().answer : undefined;
    this.#prompt ??= message;
    this.#question = { message, schema };
    this.#unheard = message;
    return arrived ? Promise.resolve(arrived) : this.retry(this.#signal);
  }

  async retry(signal: AbortSignal): Promise<string> {
    this.#signal = signal;
    const { schema } = this.#question!;
    for (let needsNewThread = false;;) {
      const form = schema && this.options.schemas.formOf(schema);
      try {
        await abortable(this.#dialogue.settled(), signal);
        if (needsNewThread || this.#dialogue.isLost) await this.#moveToNewThread();
        return await this.#ask(form);
      } catch (thrown) {
        const error = classifyRequestError(thrown);
        if (!(error instanceof TurnFailure)) throw error;
        needsNewThread = !(error.refused === "schema" && form);
        if (!needsNewThread) this.options.schemas.refused(schema!, form!);
        else if (!this.#inheritLess(error)) throw error;
      }
    }
  }

  tell(message: string): Promise<void> {
    return this.#dialogue.tell(message);
  }

  rest(): Promise<void> {
    return this.#dialogue.rest();
  }

  resume(signal: AbortSignal): void {
    this.#history = [...this.#history, ...this.#transcript];
    this.#transcript = [];
    this.#prompt = undefined;
    this.#signal = signal;
  }

  close(): Promise<void> {
    return this.#dialogue.close();
  }

  #dialogueOn(thread: AgentThread): Dialogue {
    const { observer } = this.options;
    return new Dialogue(thread, this.options, (item) => {
      this.#transcript.push(item);
      this.#inherits = "whole";
      observer.item(item);
    });
  }

  async #moveToNewThread(): Promise<void> {
    await this.#dialogue.close();
    this.#dialogue = this.#dialogueOn(await this.options.startThread(this.#signal));
    this.#spelledOut = undefined;
  }

  #workWith(inherits: Carryover): FinishedWork {
    return finishedWorkIn([...this.#history, ...this.#transcript, tryHeader(inherits)]);
  }

  /** A call that went on in a live thread has no header of its own. */
  #ownWork(): FinishedWork {
    return finishedWorkIn([...this.#history.length ? [tryHeader("nothing")] : [], ...this.#transcript]);
  }

  /** Chooses the next smaller inheritance, if the earlier work may be what was refused and there is one. */
  #inheritLess({ kind, refused }: TurnFailure): boolean {
    const isSuspect = !this.#dialogue.hasWorked && (refused === "length" || kind === "unexplained");
    if (!isSuspect && refused !== "encryption") return false;
    const sent = (inherits: Carryover): string => JSON.stringify(this.#workWith(inherits).items);
    const next = CARRYOVERS.slice(CARRYOVERS.indexOf(this.#inherits) + 1)
      .find((inherits) =>
        (inherits !== "unencrypted" || refused !== "length") && sent(inherits) !== sent(this.#inherits)
      );
    this.#inherits = next ?? this.#inherits;
    return next !== undefined;
  }

  async #ask(form: JsonObject | undefined): Promise<string> {
    const dialogue = this.#dialogue;
    const { message, schema } = this.#question!;
    if (!dialogue.hasBegun) {
      const { items, answer } = this.#workWith(this.#inherits);
      const isNew = !items.length || (this.#history.length > 0 && !this.#ownWork().items.length);
      this.#unheard = isNew ? this.#prompt : answer ? message : CONTINUE_MESSAGE;
      if (this.#history.length && this.#inherits === "nothing") this.options.observer.notice(LOST_HISTORY);
      await abortable(dialogue.begin(items.length ? this.#inherits : "nothing", items), this.#signal);
    }
    // With nothing to add, Codex sends the failed request again as it was.
    const text = [
      this.#unheard ?? (dialogue.wasInterrupted && RECONNECT_MESSAGE),
      form !== schema && this.#spelledOut !== schema && schemaMessage(schema!),
    ].filter(Boolean).join("\n\n");
    return dialogue.run(text, form, this.#signal, () => {
      this.#unheard = undefined;
      if (form !== schema) this.#spelledOut = schema;
    });
  }
}
