import type { Ajv, ErrorObject, FuncKeywordDefinition, Options, ValidateFunction } from "ajv";
import { messageOf } from "../base/errors.ts";
import { canonicalJson, type Json } from "../base/json.ts";
import { compilePattern, schemaError } from "./keywords.ts";
import type { NormalSchema, Schema } from "./normalize.ts";
import { describeExpectation } from "./problems.ts";

function isOneOf(allowed: Json[]): (value: Json) => boolean {
  const texts = new Set(allowed.map(canonicalJson));
  return (value) => texts.has(canonicalJson(value));
}

/**
 * The keywords that compare values. Ajv's own comparison throws or errs on an object with a property named `valueOf`,
 * `toString` or `constructor`, and takes quadratic time for `uniqueItems`.
 */
const EQUALITY_KEYWORDS: (FuncKeywordDefinition & { keyword: string })[] = [
  { keyword: "enum", errors: false, compile: isOneOf },
  { keyword: "const", errors: false, compile: (only: Json) => isOneOf([only]) },
  {
    keyword: "uniqueItems",
    type: "array",
    errors: false,
    validate: (isUnique: boolean, items: Json[]) =>
      !isUnique || new Set(items.map(canonicalJson)).size === items.length,
  },
];

/** What is wrong with a value. Empty when it is valid. */
export type Validate = (value: Json) => ErrorObject[];

const OPTIONS: Options = {
  strict: false,
  strictNumbers: true,
  logger: false,
  allErrors: true,
  verbose: true,
  // Otherwise every object would seem to have `constructor` and `toString`.
  ownProperties: true,
  // 0.07 is a multiple of 0.01, though not in binary.
  multipleOfPrecision: 9,
  // The meta-schema is compiled once, not by each instance.
  meta: false,
  validateSchema: false,
  // A validator runs a few times, so optimizing its code costs more than it saves.
  code: { optimize: false, regExp: Object.assign((source: string) => compilePattern(source), { code: "" }) },
};

const NEWER_THAN_DRAFT_7 = /^(unevaluated|dependent|m..Contains)/;

const DRAFT_7 = "http://json-schema.org/draft-07/schema";
const NAME_LISTS = { type: "object", additionalProperties: { type: "array", items: { type: "string" } } };
const COUNT = { type: "integer", minimum: 0 };

/** The meta-schema of the normalized keywords that hold no subschema: draft 7's, and those added since. */
const PLAIN_META_SCHEMA = {
  allOf: [
    { properties: { dependentRequired: NAME_LISTS, dependencies: NAME_LISTS, minContains: COUNT, maxContains: COUNT } },
    { $ref: DRAFT_7 },
  ],
};

let checkKeywords: ValidateFunction | undefined;

/** Checks a schema's keywords, and returns a function that compiles its root or any of its subschemas. */
export async function loadValidator(normal: NormalSchema): Promise<(schema: Schema) => Validate> {
  const [{ default: draft7 }, { default: formats }] = await Promise.all([import("ajv"), import("ajv-formats")]);
  checkKeywords ??= new draft7.Ajv({ ...OPTIONS, meta: true }).compile(PLAIN_META_SCHEMA);
  for (const { node, pointer } of normal.plainParts) {
    const error = checkKeywords(node) ? undefined : checkKeywords.errors?.[0];
    if (error) throw schemaError(pointer + error.instancePath, describeExpectation(error));
  }

  const isNewer = [...normal.keywords].some((keyword) => NEWER_THAN_DRAFT_7.test(keyword));
  const ajv: Ajv = isNewer ? new (await import("ajv/dist/2019.js")).default.Ajv2019(OPTIONS) : new draft7.Ajv(OPTIONS);
  formats.default(ajv, { keywords: false });
  for (const definition of EQUALITY_KEYWORDS) ajv.removeKeyword(definition.keyword).addKeyword(definition);
  const $defs = Object.fromEntries([...normal.targets.values()].map(({ schema }, index) => [index, schema]));
  return (schema) => {
    try {
      const validate = ajv.compile({ $defs, allOf: [schema] });
      return (value) => validate(value) ? [] : validate.errors ?? [];
    } catch (error) {
      throw schemaError("#", messageOf(error));
    }
  };
}
