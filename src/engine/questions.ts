// The questions of one attempt, from when they are called until a person answers or the run stops to wait.
import { abortable } from "../base/async.ts";
import { invalidInput } from "../base/errors.ts";
import type { Json } from "../base/json.ts";
import { listed } from "../base/text.ts";
import type { Success } from "../journal/entries.ts";
import { Bases, openQuestions, questionOf } from "../journal/questions.ts";
import type { AttemptState, Call } from "../journal/state.ts";
import { storedResult } from "../journal/values.ts";
import { checkAnswer, type GivenAnswer } from "../schema/typed-answer.ts";
import type { Context } from "./context.ts";
import type { LiveStep } from "./lifecycle.ts";

/** An answer, and the results that it was given on. */
export interface Answer {
  result: Json;
  basis: number;
}

/** The open question with this id, number, key or label, or else the only one. */
export function questionNamed(attempt: AttemptState, name: string | undefined): Call {
  const open = openQuestions(attempt);
  const [call, other] = open.filter(({ questionNumber: number, step: { started } }) =>
    [undefined, `question_${number}`, `${number}`, started!.question!.key, started!.question!.label].includes(name)
  );
  if (call && !other) return call;
  const names = open.map(questionOf).map(({ questionId, label }) => `${questionId} (${label})`);
  if (!open.length) throw invalidInput("The run has no open question.");
  const problem = call ? "Say which question you answer" : `No open question is called ${JSON.stringify(name)}`;
  throw invalidInput(`${problem}. The run asks ${listed(names)}.`);
}

/** Those that wait for an answer. */
export class Questions {
  readonly bases: Bases;
  readonly #waiting = new Map<Call, { live: LiveStep; resolve(answer: Answer): void; asking?: AbortController }>();
  #askingCount = 0;

  constructor(attempt: AttemptState, private readonly context: () => Context) {
    this.bases = new Bases(attempt);
  }

  /** How many there are. */
  get count(): number {
    return this.#waiting.size;
  }

  /** Resolves with the answer to a question. One from before is kept in reserve, as its basis may yet come about. */
  answerTo(live: LiveStep): Promise<Answer> {
    const { call, signal } = live;
    return new Promise<Answer>((resolve, reject) => {
      this.#waiting.set(call, { live, resolve });
      signal.addEventListener("abort", () => (this.#forget(call), reject(signal.reason)));
      if (call.step.ending?.basis === undefined) this.#put(call);
      this.context().checkStandstill();
    });
  }

  /** Answers an open question, and gives its id. Throws a `UserError` if there is none or the answer does not fit. */
  async answer(name: string | undefined, given: GivenAnswer): Promise<string> {
    const call = questionNamed(this.context().run.attempt, name);
    const { questionId, schema } = questionOf(call);
    const result = await checkAnswer(given, schema);
    if (!this.#give(call, { result, basis: this.bases.current })) {
      throw invalidInput(`${questionId} is no longer open.`);
    }
    return questionId;
  }

  /** Gives each answer in reserve whose basis has come about. */
  useReserves(): void {
    for (const [call, { asking }] of this.#waiting) {
      const { ending } = call.step;
      if (asking || !this.bases.includes(ending!.basis)) continue;
      this.#give(call, { result: storedResult(this.context().run, ending as Success), basis: ending!.basis! });
    }
  }

  /** Nothing else runs, so no basis will come about any more. Says whether anyone in this process is being asked. */
  putAll(): boolean {
    for (const [call, { asking }] of this.#waiting) if (!asking) this.#put(call);
    return this.#askingCount > 0;
  }

  #give(call: Call, answer: Answer): boolean {
    this.#waiting.get(call)?.resolve(answer);
    return this.#forget(call);
  }

  #forget(call: Call): boolean {
    this.#waiting.get(call)?.asking?.abort();
    return this.#waiting.delete(call);
  }

  #put(call: Call): void {
    const { askPerson, stop, checkStandstill } = this.context();
    const waiting = this.#waiting.get(call)!;
    const { signal } = waiting.asking = new AbortController();
    this.#askingCount++;
    const ask = async (): Promise<void> => {
      await waiting.live.dispatch();
      const question = questionOf(call);
      const value = await (askPerson && abortable(askPerson(question, signal), signal));
      if (value !== undefined && this.#waiting.has(call)) await this.answer(question.questionId, { value });
    };
    ask().catch((error) => signal.aborted || stop(error)).finally(() => (this.#askingCount--, checkStandstill()));
  }
}
