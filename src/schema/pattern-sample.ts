import { compilePattern } from "./keywords.ts";

const TOKEN =
  /\(\?<?[=!]|\(\?<\w+>|\(\?:|\[(?:\\.|[^\]\\])*\]|\\[pPu]\{[^}]*\}|\\u\w{4}|\\x\w{2}|\\.|(?:\{\d+,?\d*\}|[*+?])\??|./gsu;
const QUANTIFIER = /^(?:\{(\d+)(,?)(\d*)\}|[*+?])/;
const PRINTABLE = Array.from({ length: 95 }, (_, index) => String.fromCharCode(32 + index));
const MAX_LENGTH = 10_000;

/**
 * Text that is likely to match `pattern`; lookaround and backreferences are ignored. Each `serial` gives other
 * characters, and open repeats run `stretch` more times than they must.
 */
export function samplePattern(pattern: string, serial: number, stretch: number): string {
  const tokens = [...pattern.match(TOKEN) ?? []];
  let entropy = serial;

  function pick(options: string[]): string {
    const choice = options[entropy % options.length] ?? "";
    entropy = Math.floor(entropy / (options.length || 1));
    return choice;
  }

  function alternatives(): string {
    const options = [""];
    for (let token = tokens.shift(); token !== undefined && token !== ")"; token = tokens.shift()) {
      if (token === "|") options.push("");
      else options[options.length - 1] += atom(token).repeat(repeats()).slice(0, MAX_LENGTH);
    }
    return pick(options);
  }

  function atom(token: string): string {
    if (token.startsWith("(")) {
      const inner = alternatives();
      return /[=!]$/.test(token) ? "" : inner;
    }
    if (/^(\^|\$|\\[bB1-9])$/.test(token)) return "";
    if (!/^[[\\.]/.test(token)) return token;
    const matcher = compilePattern(token);
    const allowed = [...PRINTABLE, ...token, "\n", "\t", "é"].filter((character) => matcher.test(character));
    const plain = [/[a-z]/, /\w/].map((kind) => allowed.filter((character) => kind.test(character)));
    return pick([...new Set(plain.find((characters) => characters.length > 0) ?? allowed)]);
  }

  function repeats(): number {
    const match = tokens[0]?.match(QUANTIFIER);
    if (!match) return 1;
    tokens.shift();
    const [text, least, comma, most] = match;
    const min = text === "+" ? 1 : Number(least ?? 0);
    const max = text === "?" ? 1 : least && !comma ? min : Number(most || Infinity);
    return Math.min(max, min + stretch, MAX_LENGTH);
  }

  return alternatives();
}
