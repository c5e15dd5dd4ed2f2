// The host's standard objects, lent to the guest as pure functions from JSON to JSON.
import { Buffer } from "node:buffer";
import { isObject, type Json } from "../../base/json.ts";
import type { Service } from "../guest/protocol.ts";
import { intl } from "./intl.ts";

const URL_PARTS = [
  "href",
  "protocol",
  "username",
  "password",
  "host",
  "hostname",
  "port",
  "pathname",
  "search",
  "hash",
] as const;

function url([text, base, changed, value]: Json[]): unknown {
  const baseText = typeof base === "string" ? base : undefined;
  if (!URL.canParse(String(text), baseText)) throw new TypeError(`Invalid URL: ${String(text)}`);
  const parsed = new URL(String(text), baseText);
  const part = URL_PARTS.find((name) => name === changed);
  if (part) parsed[part] = String(value);
  return { origin: parsed.origin, ...Object.fromEntries(URL_PARTS.map((name) => [name, parsed[name]])) };
}

function decode([label, options, binary]: Json[]): unknown {
  const { fatal, ignoreBOM, stream } = isObject(options) ? options : {} as Record<string, undefined>;
  const decoder = new TextDecoder(String(label), { fatal: fatal === true, ignoreBOM: ignoreBOM === true });
  const text = decoder.decode(Buffer.from(String(binary), "latin1"), { stream: stream === true });
  return { encoding: decoder.encoding, text };
}

/** Each service, by the name of its request. What one throws is thrown in the script. */
export const SERVICES: Record<Service, (values: Json[]) => unknown> = {
  url,
  parseQuery: ([query]) => [...new URLSearchParams(String(query))],
  formatQuery: ([pairs]) => new URLSearchParams(pairs as string[][]).toString(),
  encode: ([text]) => Buffer.from(String(text)).toString("latin1"),
  decode,
  atob: ([text]) => atob(String(text)),
  btoa: ([text]) => btoa(String(text)),
  intl,
};
