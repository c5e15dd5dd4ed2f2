import type { FailureReason } from "../../base/errors.ts";

/** Why an agent gave no answer. */
export interface Failure {
  code: FailureReason;
  message: string;
}

/** An agent's answer, or its failure. */
export type Outcome<Value> = { value: Value } | { failure: Failure };

/** Fails the run with this reason. A script's errors carry theirs as `code`. */
export function fail({ code, message }: Failure): never {
  throw Object.assign(new Error(message), { code });
}

/** Waits for an agent that the run can do without. A spent budget or a passed cap still throws. */
export async function outcomeOf<Value>(answer: Promise<Value>): Promise<Outcome<Value>> {
  try {
    return { value: await answer };
  } catch (error) {
    const { code, message } = error as Partial<Failure>;
    if (code === undefined || code === "workflow_input_invalid") throw error;
    return { failure: { code, message: message! } };
  }
}

/** Works on all items at once. Unlike `parallel` it hides no error: it throws the first, once every item has ended. */
export async function forAll<Item, Result>(
  items: Item[],
  work: (item: Item, index: number) => Promise<Result>,
): Promise<Result[]> {
  return (await Promise.allSettled(items.map(work))).map((settled) => {
    if (settled.status === "rejected") throw settled.reason;
    return settled.value;
  });
}
