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
