import { type Content, element, tag } from "./markup.ts";

/** Once the page holds this many characters of prompts and answers, each further one is cut to `ALWAYS_KEPT`. */
const PAGE_CHARACTERS = 16_000_000;
const ALWAYS_KEPT = 8000;
/** A long text is set in pieces of whole lines, so that the browser lays out only those in view. */
const PIECES = /[^]{1,16000}$|[^]{0,16000}\n|[^]{1,16000}/gu;

/** Sets prompts, answers and the like, and keeps the page to a size that a browser opens. */
export class Texts {
  #room = PAGE_CHARACTERS;

  /** A titled text. `wholeCommand` prints all of it, should it be cut. */
  block(title: string, whole: string, wholeCommand?: string): Content {
    const text = whole.slice(0, Math.max(ALWAYS_KEPT, this.#room));
    this.#room -= text.length;
    const pieces = text.replaceAll("\r\n", "\n").match(PIECES) ?? [];
    const missing = (whole.length - text.length).toLocaleString("en-US");
    return tag(
      "div.text",
      tag("p.caption", title),
      text
        ? element("pre", { tabindex: 0 }, pieces.map((piece) => tag(pieces.length > 1 ? "span.piece" : "span", piece)))
        : tag("p.note", "Empty."),
      text.length < whole.length &&
        tag(
          "p.cut",
          `${missing} more characters are not on this page.`,
          wholeCommand && [" To see all: ", tag("code", wholeCommand)],
        ),
    );
  }
}
