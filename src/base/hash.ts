import { hash } from "node:crypto";
import { canonicalJson } from "./json.ts";

/** `sha256:` and the hex digest of `data`. */
export function sha256(data: string | Uint8Array): string {
  return `sha256:${hash("sha256", data)}`;
}

/** The hash of a JSON value, whatever the order of its keys. */
export function hashJson(value: unknown): string {
  return sha256(canonicalJson(value));
}
