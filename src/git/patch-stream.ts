import { type GitPlace, streamGit } from "./command.ts";

/** A piece of a patch. A `line` is any line outside a hunk; a hunk's body comes in pieces of any size. */
export type PatchPiece = { type: "file" | "line" | "hunk" | "body"; text: string };

const PATCH_OPTIONS = ["--patch", "--full-index", "--unified=3", "--no-ext-diff", "--no-textconv", "--diff-filter=u"];
const ESCAPES: Record<string, string> = {
  "\x07": "a",
  "\b": "b",
  "\t": "t",
  "\n": "n",
  "\v": "v",
  "\f": "f",
  "\r": "r",
};

/** A path as git prints it: in C-style quotes if it holds a control character, a quote or a backslash. */
export function quotePath(path: string): string {
  const escaped = path.replace(/["\\]|[^ -~\u0080-\uffff]/g, (character) => {
    const octal = character.charCodeAt(0).toString(8).padStart(3, "0");
    return `\\${`"\\`.includes(character) ? character : ESCAPES[character] ?? octal}`;
  });
  return escaped === path ? path : `"${escaped}"`;
}

/** The line that opens a file's part of a patch. Matching it whole avoids parsing names, which can be ambiguous. */
export function fileHeader(oldPath: string, path: string): string {
  return `diff --git ${quotePath(`a/${oldPath}`)} ${quotePath(`b/${path}`)}\n`;
}

/** Cuts patch text into pieces, holding no more than one chunk or one header line at a time. */
export class PatchSplitter {
  #isInHunk = false;
  #isAtLineStart = true;
  #line = "";

  /** The pieces that `chunk` completes. */
  *push(chunk: string): Generator<PatchPiece> {
    // Body lines start with a space, a sign or a backslash, so `@` and `d` can only start a header.
    const nextHeader = /\n[@d]/g;
    for (let at = 0; at < chunk.length;) {
      if (this.#isAtLineStart && (chunk[at] === "@" || chunk[at] === "d")) this.#isInHunk = false;
      nextHeader.lastIndex = at;
      const lineFeed = this.#isInHunk ? nextHeader.exec(chunk)?.index ?? -1 : chunk.indexOf("\n", at);
      const text = chunk.slice(at, lineFeed === -1 ? undefined : lineFeed + 1);
      at += text.length;
      this.#isAtLineStart = text.endsWith("\n");
      if (this.#isInHunk) yield { type: "body", text };
      else if (this.#isAtLineStart) yield this.#endLine(this.#line + text);
      else this.#line += text;
    }
  }

  #endLine(text: string): PatchPiece {
    this.#line = "";
    this.#isInHunk = text.startsWith("@@ ");
    return { type: this.#isInHunk ? "hunk" : text.startsWith("diff --git ") ? "file" : "line", text };
  }
}

/** Runs a plumbing diff command and hands its patch to `take`, piece by piece. */
export async function streamPatch(
  place: GitPlace,
  [command, ...args]: string[],
  take: (piece: PatchPiece) => void,
): Promise<void> {
  const splitter = new PatchSplitter();
  for await (const chunk of streamGit(place, [command!, ...PATCH_OPTIONS, ...args])) {
    for (const piece of splitter.push(chunk)) take(piece);
  }
}
