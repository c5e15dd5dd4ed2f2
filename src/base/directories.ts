import { type Dirent, readdirSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "./files.ts";

/** The entries of a directory; none when it cannot be listed. */
export function entriesOf(directory: string): Dirent[] {
  try {
    return readdirSync(directory, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** The paths in a directory whose names match, sorted; none when it does not exist. */
export function pathsIn(directory: string, pattern = /^[^.]/): string[] {
  const names = unlessMissing(() => readdirSync(directory)) ?? [];
  return names.filter((name) => pattern.test(name)).sort().map((name) => join(directory, name));
}
