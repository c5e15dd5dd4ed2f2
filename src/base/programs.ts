import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import process from "node:process";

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
