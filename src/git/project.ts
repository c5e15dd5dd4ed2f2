// While a command runs, Codex's sandbox puts an empty `.git` in the directory that it may write, and a kill leaves it
// there. So the mere presence of a `.git` says nothing.
import { existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isWithin, real } from "../base/paths.ts";
import { askGit } from "./command.ts";

/** The real path of the top of the git checkout that holds `directory`, or of `directory` when it is in none. */
export function projectRoot(directory: string): string {
  const start = real(resolve(directory));
  // The question runs none of a repository's programs, so it is safe to ask of one that another user owns.
  const top = askGit({ directory: start, config: ["safe.directory=*"] }, ["rev-parse", "--show-toplevel"]);
  return top && isWithin(start, resolve(top)) ? resolve(top) : start;
}

/** `cwd` and each directory above it up to `root`, nearest first. */
export function projectDirectories(cwd: string, root = projectRoot(cwd)): string[] {
  const parent = dirname(cwd);
  return cwd === root || !isWithin(parent, root) ? [cwd] : [cwd, ...projectDirectories(parent, root)];
}

/** Whether git ignores this path, from the top of a checkout, as a file or as a folder. It need not exist. */
export function isIgnored(root: string, path: string): boolean {
  // This command refuses literal pathspecs, and a leading `./` keeps it from reading any magic.
  return askGit({ directory: root }, ["--no-literal-pathspecs", "check-ignore", "--", `./${path}`, `./${path}/`]) !==
    "";
}

/** Whether `directory` has a `.git` of its own that is more than a placeholder. */
export function holdsRepository(directory: string): boolean {
  const dotGit = join(directory, ".git");
  return existsSync(join(dotGit, "HEAD")) || (existsSync(dotGit) && statSync(dotGit).isFile());
}
