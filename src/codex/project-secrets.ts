import { type Dirent, readdirSync } from "node:fs";
import { join } from "node:path";
import { isSecretPath } from "../base/secret-files.ts";
import { git, splitRecords } from "../workspace/git.ts";

/** Installed packages and build output: large, and their certificates are public ones that tools need. */
const SKIPPED_DIRECTORY =
  /^(\.git|node_modules|vendor|target|dist|build|\.?venv|site-packages|__pycache__|\.(cache|next|tox|gradle))$/;

/** The search takes the shallowest directories first, and stops at these counts. */
const MAX_DIRECTORIES = 2000;
const MAX_CANDIDATES = 1000;
const MAX_SECRETS = 100;

function entriesOf(directory: string): Dirent[] {
  try {
    return readdirSync(directory, { withFileTypes: true });
  } catch {
    return [];
  }
}

function candidatesIn(root: string): string[] {
  const directories = [""];
  const found: string[] = [];
  for (const directory of directories) {
    for (const entry of entriesOf(join(root, directory))) {
      const path = directory + entry.name;
      if (!entry.isDirectory()) {
        if (isSecretPath(path)) found.push(path);
      } else if (directories.length < MAX_DIRECTORIES && !SKIPPED_DIRECTORY.test(entry.name)) {
        directories.push(`${path}/`);
      }
    }
  }
  return found.slice(0, MAX_CANDIDATES);
}

/** Those of `paths` that git tracks; none outside a repository. */
function trackedAmong(root: string, paths: string[]): Promise<string[]> {
  return git({ directory: root }, ["ls-files", "-z", "--", ...paths]).then(splitRecords, () => []);
}

/**
 * The secret-looking files of a project, relative to `root`. Found once here, they cost a command almost nothing, while
 * a glob in the profile makes Codex walk the tree before each one. Tracked files are left out: git would show their
 * content anyway, and would report them as changed.
 */
export async function findProjectSecrets(root: string): Promise<string[]> {
  const candidates = candidatesIn(root);
  const tracked = new Set(candidates.length ? await trackedAmong(root, candidates) : []);
  return candidates.filter((path) => !tracked.has(path)).slice(0, MAX_SECRETS);
}
