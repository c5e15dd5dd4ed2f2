import { inert } from "../../base/text.ts";

const VOID_TAGS = ["meta", "link", "input"];
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/** HTML that this program made. A plain string is always text. */
export interface Markup {
  html: string;
}

/** What an element may hold. `false`, null and undefined stand for nothing. */
export type Content = Markup | string | false | null | undefined | Content[];

type Attributes = Record<string, string | number | boolean | undefined>;

function escaped(text: string): string {
  return inert(text).replace(/[&<>"]/g, (character) => ENTITIES[character]!);
}

function serialized(content: Content): string {
  if (!content) return "";
  if (Array.isArray(content)) return content.map(serialized).join("");
  return typeof content === "string" ? escaped(content) : content.html;
}

/** An element. `name` may carry classes, as in `p.note`. Attribute values and strings are escaped. */
export function element(name: string, attributes: Attributes, ...content: Content[]): Markup {
  const [tag, ...classes] = name.split(".");
  const pairs = Object.entries<Attributes[string]>({ class: classes.join(" ") || undefined, ...attributes }).map(
    ([key, value]) => {
      if (value === undefined || value === false) return "";
      return value === true ? ` ${key}` : ` ${key}="${escaped(String(value))}"`;
    },
  );
  return { html: `<${tag}${pairs.join("")}>${VOID_TAGS.includes(tag!) ? "" : `${serialized(content)}</${tag}>`}` };
}

/** An element with no attributes but its classes. */
export function tag(name: string, ...content: Content[]): Markup {
  return element(name, {}, content);
}

/** A titled part of the page. */
export function section(id: string, title: string, ...content: Content[]): Markup {
  const titleId = `${id}-title`;
  return element("section", { id, "aria-labelledby": titleId }, element("h2", { id: titleId }, title), content);
}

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
