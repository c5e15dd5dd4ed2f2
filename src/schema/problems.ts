import type { ErrorObject } from "ajv";

const MAX_PROBLEMS = 10;

/** `text`, cut to at most `length` characters. */
export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…` : text;
}

/** One problem: where in the answer it is, as a JSON Pointer, and what is wrong there. */
export function problemAt(pointer: string, fault: string): string {
  return `${pointer ? clip(pointer, 120) : "the answer"} ${fault}`;
}

/** What a validation error expected and what it found. */
export function describeExpectation({ keyword, params, message, data, schema }: ErrorObject): string {
  const show = (value: unknown, length = 80): string => clip(JSON.stringify(value), length);
  const found = `(found ${show(data)})`;
  switch (keyword) {
    case "required":
      return `must have the property ${show(params.missingProperty)}`;
    case "additionalProperties":
    case "unevaluatedProperties":
      return `must not have the property ${show(params.additionalProperty ?? params.unevaluatedProperty)}`;
    case "propertyNames":
      return `must not have a property named ${show(params.propertyName)}`;
    case "type":
      return `must be ${[params.type].flat().join(" or ")} ${found}`;
    case "enum":
      return `must be one of ${show(schema, 240)} ${found}`;
    case "const":
      return `must be ${show(schema, 240)} ${found}`;
    case "uniqueItems":
      return `must not repeat an item ${found}`;
    case "not":
      return `must not match ${show(schema, 240)} ${found}`;
    case "false schema":
      return "must be left out";
    case "oneOf":
      return `must match exactly one alternative, but matches ${params.passingSchemas ? "several" : "none"}`;
    default:
      return `${clip(message ?? "is invalid", 240)} ${found}`;
  }
}

/** A problem for each validation error that says something of its own. */
export function describeErrors(errors: ErrorObject[]): string[] {
  return errors
    .filter(({ keyword }) => keyword !== "if")
    .map((error) => problemAt(error.instancePath, describeExpectation(error)));
}

/** The first few distinct problems, and a count of the rest. */
export function shortlist(problems: string[]): string[] {
  const distinct = [...new Set(problems)];
  const hidden = distinct.length - MAX_PROBLEMS;
  return hidden > 0 ? [...distinct.slice(0, MAX_PROBLEMS), `and ${hidden} more`] : distinct;
}
