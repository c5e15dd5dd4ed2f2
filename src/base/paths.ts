import { type Dirent, existsSync, readdirSync, realpathSync } from "node:fs";
import { isAbsolute, join, sep } from "node:path";
import process from "node:process";
import { unlessMissing } from "./files.ts";

/** Whether `path` is `directory` or lies under it. Both are real paths. */
export function isWithin(path: string, directory: string): boolean {
  return path === directory || path.startsWith(directory.endsWith(sep) ? directory : directory + sep);
}

/** The real paths of those `paths` that we can reach. What we cannot reach, no agent can. */
export function reachable(paths: string[]): string[] {
  return paths.filter((path) => existsSync(path)).flatMap((path) =>
    unlessMissing(() => realpathSync.native(path)) ?? []
  );
}

/** The real path of `path` if we can reach it, else `path`. */
export function real(path: string): string {
  return reachable([path])[0] ?? path;
}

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

/**
 * `command` in a form that only PATH can answer. Windows looks for a bare name in the current directory first, where a
 * project could supply its own, so there it becomes the first file on PATH with one of `extensions`, or undefined.
 */
export function fromPathAlone(
  command: string,
  extensions = [".exe"],
  { platform, env }: Pick<NodeJS.Process, "platform" | "env"> = process,
): string | undefined {
  if (platform !== "win32" || /[\\/]/.test(command)) return command;
  const hasExtension = extensions.some((extension) => command.toLowerCase().endsWith(extension));
  const names = hasExtension ? [command] : extensions.map((extension) => command + extension);
  const directories = (env.PATH ?? "").replaceAll('"', "").split(";").filter(isAbsolute);
  return directories.flatMap((directory) => names.map((name) => join(directory, name))).find(existsSync);
}
