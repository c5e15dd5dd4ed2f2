import type { Json, JsonObject } from "../base/json.ts";
import { allowsNull, isWrapped, type Layout, reachableFrom } from "./shape.ts";

/** A longer wire schema is not repeated in a repair prompt. */
const MAX_REPEATED_SCHEMA = 4000;

/** Tells the model how the wire form differs from the authored one, and what it leaves unsaid. */
export function instructionsFor({ root, names, isComplete }: Layout, authored: Json): string {
  const branches = [...reachableFrom([root])].flatMap((shape) => shape.branches);
  const objects = branches.filter((branch) => "fields" in branch);
  const optional = objects.flatMap(({ fields }) => fields.filter(({ required }) => !required));
  const notes = [
    isWrapped(root) && `Put the whole answer in "${names.value}".`,
    optional.some(({ shape }) => !allowsNull(shape)) && "To leave out an optional field, set it to null.",
    optional.some(({ shape }) => allowsNull(shape)) &&
    `Where a field offers {"${names.omit}":true}, that leaves it out, and null is a value.`,
    objects.some(({ kind, rest }) => kind === "record" && rest) &&
    `"${names.entries}" lists an object's freely named properties, as key and value, each key once.`,
    objects.some(({ kind }) => kind === "tuple") && `An object of "item1", "item2" and so on stands for an array.`,
    objects.some(({ kind, rest }) => kind === "tuple" && rest) && `"${names.rest}" holds that array's further items.`,
    branches.some(({ kind }) => kind === "text") &&
    `A string described as "JSON text" holds an object or an array, serialized as JSON.`,
    branches.some(({ kind, tag }) => tag && kind !== "text") &&
    `An object whose only key is "${names.option}" and a number stands for the value inside it.`,
  ].filter(Boolean);
  const lead = notes.length > 0 ? "Read that way, the answer" : "Your final answer";
  return [
    notes.length > 0 && ["Your final answer is JSON in the response format:", ...notes].join("\n- "),
    !isComplete && `${lead} must also satisfy this JSON Schema:\n${JSON.stringify(authored)}`,
  ].filter(Boolean).join("\n");
}

/** Asks for a value of a schema that cannot be sent in any other way. */
export function spelledOut(schema: Json): string {
  return `Your final answer is JSON, with no other text, that satisfies this JSON Schema:\n${JSON.stringify(schema)}`;
}

/** Asks for a corrected answer. It repeats the schema, which a provider that ignores `outputSchema` never showed. */
export function repairPromptFor(problems: string[], wireSchema: JsonObject): string {
  const schema = JSON.stringify(wireSchema);
  return [
    ["Your answer was not accepted:", ...problems].join("\n- "),
    "Fix these points and send the whole answer again, as JSON with no other text. Keep what was right.",
    ...schema.length <= MAX_REPEATED_SCHEMA ? [`The response format is:\n${schema}`] : [],
  ].join("\n");
}
