import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { unlessMissing } from "./files.ts";

/** `cwd` and each directory above it up to the root of its repository, nearest first; outside one, `cwd` alone. */
export function projectDirectories(cwd: string): string[] {
  const directories = [cwd];
  for (let directory = cwd; !existsSync(join(directory, ".git")); directories.push(directory = dirname(directory))) {
    if (dirname(directory) === directory) return [cwd];
  }
  return directories;
}

/** The paths in a directory whose names match, sorted; none when it does not exist. */
export function pathsIn(directory: string, pattern = /^[^.]/): string[] {
  const names = unlessMissing(() => readdirSync(directory)) ?? [];
  return names.filter((name) => pattern.test(name)).sort().map((name) => join(directory, name));
}
