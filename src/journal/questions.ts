// An answer holds only on its basis: a digest of every result that the script had been given when a person answered.
import { hashJson } from "../base/hash.ts";
import { isFailure } from "./entries.ts";
import { addToDigest, digestOf } from "./identity.ts";
import type { AttemptState, Call } from "./state.ts";
import type { Question } from "./terms.ts";

function digestOfResult({ step: { key, ending, checkpoint, hasActed, transcriptId } }: Call): number {
  const outcome = isFailure(ending!) ? ending.reason : [ending!.resultHash, ending!.result];
  // An agent that has acted again may say the same of other work.
  return digestOf(hashJson([key, outcome, checkpoint?.tree, hasActed ? transcriptId : undefined]));
}

/** The bases that one attempt has passed through. They are worked out only when a script asks. */
export class Bases {
  readonly #passed = new Set([0]);
  #digest = 0;
  #counted = 0;

  constructor(private readonly attempt: AttemptState) {}

  /** The basis of an answer that is given now. */
  get current(): number {
    for (const call of this.attempt.delivered.slice(this.#counted)) {
      if (call.step.kind !== "timer") this.#passed.add(this.#digest = addToDigest(this.#digest, digestOfResult(call)));
    }
    this.#counted = this.attempt.delivered.length;
    return this.#digest;
  }

  /** Whether the script has had just those results, at some point so far. */
  includes(basis: number | undefined): boolean {
    return this.current === basis || this.#passed.has(basis!);
  }
}

/** How views name a call of `ask()`. */
export function questionOf({ questionNumber, step: { started } }: Call): Question {
  const { label, text: question, schema = null } = started!.question!;
  return { questionId: `question_${questionNumber}`, label, question, schema };
}

/** The questions that have been put, and have no answer. */
export function openQuestions({ questions }: AttemptState): Call[] {
  return questions.filter(({ stage, dispatchedAt }) => stage === "open" && dispatchedAt !== undefined);
}
