import { existsSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { UserError } from "../base/errors.ts";
import { unlessMissing } from "../base/files.ts";

/** The real path of the project directory, so that two ways to it name one project. Default: the current directory. */
export function projectDirectory(cwd = "."): string {
  const stats = unlessMissing(() => statSync(cwd));
  if (stats?.isDirectory()) return realpathSync(cwd);
  throw new UserError(`--cwd must be a directory, but ${resolve(cwd)} ${stats ? "is a file" : "does not exist"}.`);
}

/** A relative path is taken from the current directory, as a shell completes it, or else from the project. */
export function locate(path: string, cwd: string): string {
  return existsSync(path) || !existsSync(resolve(cwd, path)) ? resolve(path) : resolve(cwd, path);
}
