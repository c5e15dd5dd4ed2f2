import { existsSync, realpathSync } from "node:fs";
import { dirname, join, sep } from "node:path";

/** Whether `path` is `directory` or lies under it. Both are real paths. */
export function isWithin(path: string, directory: string): boolean {
  return path === directory || path.startsWith(directory.endsWith(sep) ? directory : directory + sep);
}

/** The real paths of those `paths` that we can reach. What we cannot reach, no agent can. */
export function reachable(paths: string[]): string[] {
  return paths.filter((path) => existsSync(path)).map((path) => realpathSync.native(path));
}

/** The top of the git checkout that holds `directory`, or `directory` when it is in none. */
export function checkoutRoot(directory: string): string {
  for (let candidate = directory;; candidate = dirname(candidate)) {
    if (existsSync(join(candidate, ".git"))) return candidate;
    if (candidate === dirname(candidate)) return directory;
  }
}
