import { type Branch, listedValuesOf, reachableFrom, type Shape, shapesIn, wireKeys, type WireNames } from "./shape.ts";

/** Tags each branch that must be mapped back and that looks like one of its siblings on the wire. */
export function tagAmbiguousBranches(root: Shape, names: WireNames): void {
  for (const { branches } of reachableFrom([root])) {
    branches.forEach((branch, index) => {
      if (branch.kind === "scalar") return;
      const isAmbiguous = branches.some((other) => other !== branch && looksLike(branch, other, names));
      if (!isAmbiguous || !needsMapping(branch)) return;
      branch.tag = branch.kind === "text" ? names.json : `${names.option}${index + 1}`;
    });
  }
}

function looksLike(one: Branch, other: Branch, names: WireNames): boolean {
  if (one.kind === "text") return other.kind === "scalar" && other.type === "string";
  // A tuple that arrives in the authored form is an array too.
  if (one.kind === "list" && other.kind === "tuple") return true;
  if (!("fields" in one && "fields" in other)) return one.kind === other.kind;
  const [keys, otherKeys] = [wireKeys(one, names), new Set(wireKeys(other, names))];
  if (keys.length !== otherKeys.size || !keys.every((key) => otherKeys.has(key))) return false;
  const isToldApart = one.fields.some((field) => {
    const values = listedValuesOf(field);
    const twin = values && other.fields.find(({ name }) => name === field.name);
    return twin && listedValuesOf(twin)?.every((value) => !values.includes(value));
  });
  return !isToldApart;
}

function needsMapping(branch: Branch): boolean {
  const inner = [...reachableFrom(shapesIn(branch))].flatMap((shape) => shape.branches);
  return [branch, ...inner].some((form) =>
    form.kind === "text" || form.kind === "tuple" ||
    (form.kind === "record" && (form.rest || form.fields.some(({ required }) => !required)))
  );
}
