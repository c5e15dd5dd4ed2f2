import { existsSync, realpathSync } from "node:fs";
import { sep } from "node:path";

/** Whether `path` is `directory` or lies under it. Both are real paths. */
export function isWithin(path: string, directory: string): boolean {
  return path === directory || path.startsWith(directory.endsWith(sep) ? directory : directory + sep);
}

/** The real paths of those `paths` that we can reach. What we cannot reach, no agent can. */
export function reachable(paths: string[]): string[] {
  return paths.filter((path) => existsSync(path)).map((path) => realpathSync.native(path));
}

/** The real path of `path` if we can reach it, else `path`. */
export function real(path: string): string {
  return reachable([path])[0] ?? path;
}
