import { messageOf } from "../base/errors.ts";
import { isObject, type Json, type JsonObject, nestingFault } from "../base/json.ts";
import { decode, parseAnswer } from "./decode.ts";
import { schemaError } from "./keywords.ts";
import { cachedBySchema, normalize } from "./normalize.ts";
import { clip, describeErrors, problemAt, shortlist } from "./problems.ts";
import { instructionsFor, repairPromptFor, spelledOut } from "./prompts.ts";
import { type Layout, wireNamesFor } from "./shape.ts";
import { isStrict } from "./strict.ts";
import { loadValidator, type Validate } from "./validator.ts";
import { Variants } from "./variants.ts";
import { deriveWire } from "./wire.ts";

/** How to ask a model for a value of one authored schema, and how to read what it says. */
export interface AnswerContract {
  /** What is sent as outputSchema, to a backend that takes one. */
  wireSchema: JsonObject | undefined;
  /** Appended to the prompt: what strict mode cannot express and how the wire form differs. Empty when nothing does. */
  instructions: string;
  /** Parses an answer, maps it back and validates it against the authored schema. */
  read(answer: string): { value: Json } | { problem: string; repairPrompt: string };
}

/** The schemas that a backend takes. */
type Form = "strict" | "any" | "none";

const compilerFor = (form: Form): (schema: Json) => Promise<AnswerContract> =>
  cachedBySchema((one) => compile(one, form));
const COMPILERS = { strict: compilerFor("strict"), any: compilerFor("any"), none: compilerFor("none") };

/** The contract for a JSON Schema of any draft. Rejects with what is wrong with the schema, and where. */
export async function compileContract(schema: Json, form: Form = "strict"): Promise<AnswerContract> {
  try {
    return await COMPILERS[form](schema);
  } catch (error) {
    throw error instanceof RangeError ? schemaError("#", "is nested too deeply") : error;
  }
}

async function compile(authored: Json, form: Form): Promise<AnswerContract> {
  const normal = normalize(authored);
  const compileValidator = await loadValidator(normal);
  const variants = new Variants(normal);
  const validate = compileValidator(normal.root);
  if (form !== "strict") {
    const schema = isObject(authored) ? authored : {};
    const instructions = form === "none" ? spelledOut(authored) : "";
    return { wireSchema: form === "any" ? schema : undefined, instructions, read: reader(schema, validate) };
  }
  if (isStrict(authored)) return { wireSchema: authored, instructions: "", read: reader(authored, validate) };

  const { layout, wireSchema } = deriveWire(variants, wireNamesFor(authored));
  if (layout.root.branches.length === 0) throw schemaError("#", "no value can satisfy it");
  return { wireSchema, instructions: instructionsFor(layout, authored), read: reader(wireSchema, validate, layout) };
}

function reader(wireSchema: JsonObject, validate: Validate, layout?: Layout): AnswerContract["read"] {
  function refuse(found: string[]): { problem: string; repairPrompt: string } {
    const problems = shortlist(found);
    return { problem: problems.join("; "), repairPrompt: repairPromptFor(problems, wireSchema) };
  }

  return (answer) => {
    try {
      const parsed = parseAnswer(answer);
      const { value, problems } = layout ? decode(layout, parsed) : { value: parsed, problems: [] };
      const tooDeep = nestingFault(value);
      if (tooDeep) return refuse([problemAt("", tooDeep)]);
      const found = problems.length > 0 ? problems : describeErrors(validate(value));
      return found.length > 0 ? refuse(found) : { value };
    } catch (error) {
      const fault = error instanceof SyntaxError ? "is not JSON" : "could not be checked";
      return refuse([problemAt("", `${fault} (${clip(messageOf(error), 160)})`)]);
    }
  };
}
