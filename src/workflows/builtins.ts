import batch from "../../generated/batch.js" with { type: "text" };
import { type ArgumentRule, TEXTS } from "./arguments.ts";

/** A workflow that ships with the program. Its script is built from `builtin/<name>/`. */
export interface Builtin {
  source: string;
  rules: Record<string, ArgumentRule>;
}

/** The built-ins, by name. */
export const BUILTINS: ReadonlyMap<string, Builtin> = new Map([
  ["batch", { source: batch, rules: { prompts: TEXTS } }],
]);
