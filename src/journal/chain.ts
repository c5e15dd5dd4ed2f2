import { sha256 } from "../base/hash.ts";

// The hash covers an entry's exact text, not a key-sorted form: a replayed result must keep the order of its keys.
const HASH_FIELD = ',"entryHash":"';
const HASH_FIELD_LENGTH = `${HASH_FIELD}${sha256("")}"}`.length;

/** The line for an entry: its JSON, with the hash of that JSON added as the last field. */
export function sealEntry(entry: object): { line: string; entryHash: string } {
  const json = JSON.stringify(entry);
  const entryHash = sha256(json);
  return { line: `${json.slice(0, -1)}${HASH_FIELD}${entryHash}"}\n`, entryHash };
}

/** Whether a line, without its line feed, still matches the hash at its end. */
export function isSealed(line: string): boolean {
  const body = line.slice(0, -HASH_FIELD_LENGTH);
  return line.endsWith(`${HASH_FIELD}${sha256(`${body}}`)}"}`);
}
