import { type AnyNode, type Options, parse, type Program, tokenizer, tokTypes } from "acorn";
import { findNodeAt } from "acorn-walk";
import { messageOf, type WorkflowError } from "../../base/errors.ts";
import { Source } from "../source.ts";

const OPTIONS: Options = { ecmaVersion: 2025, sourceType: "module", allowReturnOutsideFunction: true, ranges: true };

/** What stands before and after the place where a JavaScript parser gives up on TypeScript. */
const TYPESCRIPT_SIGNS: [before: RegExp, after: RegExp][] = [
  [/\b(?:const|let|var)\s+(?:[\w$]+|\{[^{}]*\}|\[[^[\]]*\])\s*$/, /^:/],
  [/[(,]\s*(?:\.\.\.)?(?:[\w$]+\??|\{[^{}]*\})\s*$/, /^\??:\s*[\w${[(]/],
  [/\)\s*$/, /^:[^\n]*(?:=>|\{)/],
  [/(?:^|[\n;{])\s*(?:(?:readonly|private|public)\s+)?[\w$]+\s*$/, /^:\s*(?:string|number|boolean)\b/],
  [/\S\s+$/, /^(?:as|satisfies|implements)\s/],
  [/$/, /^(?:(?:interface|enum)\s+[\w$]+[^\n]*\{|type\s+[\w$]+\s*[=<])/],
  [/\b(?:type|declare|namespace|abstract)\s+$/, /^[\w${]/],
  [/[\w$)\]]$/, /^!(?!=)/],
  [/\b(?:function|class)\s+[\w$]+\s*$/, /^</],
  [/[\w$]<[^\n]*(?:>\(|\[)$/, /^[)\]]/],
];

/** The refusal of TypeScript syntax at an offset. */
export function typeScriptError(source: Source, offset: number): WorkflowError {
  const message = "This looks like TypeScript syntax. A workflow script is plain JavaScript: remove the types.";
  return source.error("workflow_input_invalid", offset, message);
}

function parseText(source: Source): Program {
  try {
    return parse(source.text, OPTIONS);
  } catch (error) {
    const { pos = 0 } = error as { pos?: number };
    const [before, after] = [source.text.slice(Math.max(0, pos - 200), pos), source.text.slice(pos, pos + 200)];
    if (TYPESCRIPT_SIGNS.some((sign) => sign[0].test(before) && sign[1].test(after))) {
      throw typeScriptError(source, pos);
    }
    const problem = messageOf(error).replace(/ \(\d+:\d+\)$/, "");
    const advice = problem === "Unexpected token" ? " Check that the brackets before it are balanced." : "";
    throw source.error("workflow_input_invalid", pos, `Syntax error: ${problem}.${advice}`);
  }
}

/** The initializer of `export const meta`, if that is the first statement. */
export function metaInitializer({ body: [first] }: Program): AnyNode | undefined {
  const declaration = first?.type === "ExportNamedDeclaration" ? first.declaration : undefined;
  if (declaration?.type !== "VariableDeclaration" || declaration.kind !== "const") return undefined;
  const { id, init } = declaration.declarations[0]!;
  return id.type === "Identifier" && id.name === "meta" ? init ?? undefined : undefined;
}

/** Where `meta` lacks a `;` and JavaScript would read a next line that opens with a bracket as part of it. */
function runOnMetaEnd(text: string, program: Program): number | undefined {
  const init = metaInitializer(program);
  if (!init || init.type === "ObjectExpression") return undefined;
  const end = findNodeAt(init, init.start, undefined, "ObjectExpression")?.node.end;
  if (end === undefined) return undefined;
  const next = tokenizer(text.slice(end), OPTIONS).getToken();
  const opens = [tokTypes.parenL, tokTypes.bracketL, tokTypes.backQuote].includes(next.type);
  return opens && text.slice(end, end + next.start).includes("\n") ? end : undefined;
}

/** Parses a script. The source that comes back has a `;` after `meta` where one is needed. */
export function parseScript(source: Source): { source: Source; program: Program } {
  const program = parseText(source);
  const end = runOnMetaEnd(source.text, program);
  if (end === undefined) return { source, program };
  const mended = new Source(source.file, `${source.text.slice(0, end)};${source.text.slice(end)}`);
  return { source: mended, program: parseText(mended) };
}
