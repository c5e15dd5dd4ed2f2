import { parse } from "acorn";

/** Turns the bundle of a guest module into a function that takes the host's bridge and returns the default export. */
export function guestScript(bundled: string): string {
  const last = parse(bundled, { ecmaVersion: "latest", sourceType: "module" }).body.at(-1);
  const local = last?.type === "ExportNamedDeclaration" ? last.specifiers[0]?.local : undefined;
  if (!last || local?.type !== "Identifier") throw new Error("A guest bundle must have a default export.");
  return `(function(sendToHost,loadFromHost){"use strict";${bundled.slice(0, last.start)};return ${local.name}})\n`;
}
