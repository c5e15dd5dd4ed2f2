import { statSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { entriesOf, isWithin, reachable } from "../base/paths.ts";
import { isSecretPath } from "../base/secret-files.ts";
import { git, splitRecords } from "../git/command.ts";
import { isHarmlessDotenv } from "./dotenv.ts";

/** Installed packages and build output: large, and their certificates are public ones. Only their top is searched. */
const SHALLOW_DIRECTORY =
  /^(\.git|node_modules|vendor|target|dist|build|\.?venv|site-packages|__pycache__|\.(cache|next|tox|gradle))$/;

/** The search takes the shallowest directories first, and stops at these counts. */
const MAX_DIRECTORIES = 20_000;
const MAX_CANDIDATES = 5000;
/** Each denied path slows every command. */
const MAX_SECRETS = 200;
const PATHS_PER_COMMAND = 200;

/** What a search of a project found. */
export interface ProjectSecrets {
  /** Real paths. That of a link may lie anywhere. */
  files: string[];
  /** The limit that ended the search, if one did. */
  limit: string | undefined;
}

function candidatesIn(root: string, skipped: Set<string>): ProjectSecrets {
  const directories = [{ path: root, isShallow: false }];
  const files: string[] = [];
  let limit: string | undefined;
  for (const { path: directory, isShallow } of directories) {
    const prefix = `${directory.replaceAll(sep, "/").replace(/\/$/, "")}/`;
    for (const entry of entriesOf(directory)) {
      if (!entry.isDirectory()) {
        if (isSecretPath(prefix + entry.name)) files.push(join(directory, entry.name));
        continue;
      }
      const path = join(directory, entry.name);
      if (isShallow || skipped.has(path)) continue;
      if (directories.length === MAX_DIRECTORIES) limit = `${MAX_DIRECTORIES} directories`;
      else directories.push({ path, isShallow: SHALLOW_DIRECTORY.test(entry.name) });
    }
  }
  if (files.length > MAX_CANDIDATES) limit = `${MAX_CANDIDATES} files that look secret`;
  // `.env` is also a common name for a Python environment, which a link may lead to.
  return { files: reachable(files.slice(0, MAX_CANDIDATES)).filter((path) => statSync(path).isFile()), limit };
}

/** Those of `files` that git tracks; none outside a repository. */
async function trackedAmong(root: string, files: string[]): Promise<Set<string>> {
  const names = files.filter((file) => isWithin(file, root)).map((file) => relative(root, file));
  const tracked: string[] = [];
  while (names.length) {
    const listing = ["ls-files", "-z", "--", ...names.splice(0, PATHS_PER_COMMAND)];
    tracked.push(...await git({ directory: root }, listing).then(splitRecords, () => []));
  }
  return new Set(tracked.map((name) => join(root, name)));
}

/**
 * The secret-looking files of a project, apart from those under the `skipped` directories. Found here, they cost a
 * command almost nothing, while a glob in the profile makes Codex walk the tree before each one. Tracked files are left
 * out: git would show their content anyway, and `git diff` fails on a file that it cannot read. So is a
 * harmless `.env`.
 */
export async function findProjectSecrets(root: string, skipped: string[]): Promise<ProjectSecrets> {
  const { files, limit } = candidatesIn(root, new Set(skipped));
  const tracked = await trackedAmong(root, files);
  const untracked = [...new Set(files)].filter((file) => !tracked.has(file) && !isHarmlessDotenv(file));
  if (untracked.length <= MAX_SECRETS) return { files: untracked, limit };
  return { files: untracked.slice(0, MAX_SECRETS), limit: `${MAX_SECRETS} files that look secret` };
}
