import { createHash } from "node:crypto";
import { canonicalJson } from "./json.ts";

/** `sha256:` and the hex digest of `data`. */
export function sha256(data: string | Uint8Array): string {
  return `sha256:${createHash("sha256").update(data).digest("hex")}`;
}

/** The hash of a JSON value, whatever the order of its keys. */
export function hashJson(value: unknown): string {
  return sha256(canonicalJson(value));
}
