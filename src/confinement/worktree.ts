// What is particular to the sandbox of a worktree.
import { readFileSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, relative } from "node:path";
import { unlessMissing } from "../base/files.ts";
import { userHome } from "../base/homes.ts";
import type { JsonObject } from "../base/json.ts";
import { entriesOf, isWithin, real } from "../base/paths.ts";
import { shellCommand } from "../base/text.ts";

/** What a git outside the sandbox would obey. */
export const SEALED_IN_GIT = ["config", "commondir", "hooks", "info", "objects/info", "modules", "worktrees"];

const MOVED_PATHS = [
  "VIRTUAL_ENV",
  "CONDA_PREFIX",
  "UV_PROJECT_ENVIRONMENT",
  "CARGO_TARGET_DIR",
  "NODE_PATH",
  "PYTHONPATH",
];

/** Something that belongs to a worktree and lies beside it: package `stores`, our `own` files, or how it `landed`. */
export function besideWorktree(worktree: string, what: "stores" | "own" | "landed" | "tmp"): string {
  return join(dirname(worktree), `.${basename(worktree)}.${what}`);
}

function listOf(worktree: string): string {
  return join(besideWorktree(worktree, "own"), "read-only.json");
}

/** Records the folders of a worktree whose changes could not be landed: its submodules. */
export function recordReadOnly(worktree: string, folders: string[]): void {
  writeFileSync(listOf(worktree), JSON.stringify(folders));
}

/** Those folders. Undefined for a worktree with no repository of its own. */
export function readOnlyIn(worktree: string): string[] | undefined {
  return unlessMissing(() => JSON.parse(readFileSync(listOf(worktree), "utf8")));
}

/** The rules, from its top, that open a worktree's repository. As a mount, `objects` cannot be moved aside with its `info`. */
export function repositoryRules(worktree: string): JsonObject {
  const folders = readOnlyIn(worktree);
  const sealed = [...SEALED_IN_GIT.map((name) => `.git/${name}`), ...folders ?? []].map((path) => [path, "read"]);
  return folders ? { ".git": "write", ".git/objects": "write", ...Object.fromEntries(sealed) } : {};
}

const editableSources = new Map<string, string[]>();

/** The project's folders that a Python outside it imports from, through editable installs. */
function findEditableSources(project: string, env: NodeJS.ProcessEnv): string[] {
  const inside = (folder: string, name: RegExp): string[] =>
    entriesOf(folder).filter((entry) => name.test(entry.name)).map((entry) => join(folder, entry.name));
  const prefixes = (env.PATH ?? "").split(delimiter).filter(isAbsolute).flatMap((folder) =>
    basename(folder) === "shims" ? inside(join(dirname(folder), "versions"), /./) : dirname(folder)
  );
  const records = [...new Set([env.VIRTUAL_ENV, env.CONDA_PREFIX, join(userHome(env), ".local"), ...prefixes])]
    .flatMap((prefix) => prefix && !isWithin(prefix, project) ? inside(join(prefix, "lib"), /^python/) : [])
    .flatMap((library) => inside(library, /^(site|dist)-packages$/))
    .flatMap((packages) => inside(packages, /\.pth$|^__editable__.*\.py$/));
  const sources = records.flatMap((file) => {
    try {
      const text = readFileSync(file, "utf8");
      if (file.endsWith(".pth")) return text.split(/\r?\n/).filter(isAbsolute);
      return [.../^MAPPING\b.*/m.exec(text)?.[0].matchAll(/: '([^']+)'/g) ?? []].map(([, path]) => dirname(path!));
    } catch {
      return [];
    }
  });
  return [...new Set(sources.map(real))].filter((path) => isWithin(path, project));
}

/** Lines for a shell's start-up that lead its tools to the worktree wherever the environment leads them to the project. */
export function redirections(project: string, worktree: string, env: NodeJS.ProcessEnv): string[] {
  const isInProject = (path: string): boolean => isAbsolute(path) && isWithin(real(path), project);
  const moved = (path: string): string => isInProject(path) ? join(worktree, relative(project, real(path))) : path;
  const entries = (name: string): string[] => env[name]?.split(delimiter) ?? [];
  const sources = editableSources.get(project) ??
    editableSources.set(project, findEditableSources(project, env)).get(project)!;
  const values = MOVED_PATHS.map((name) =>
    [name, [...entries(name), ...name === "PYTHONPATH" ? sources : []]] as const
  );
  const programs = entries("PATH").filter(isInProject).map(moved).join(delimiter);
  return [
    ...values.filter(([, paths]) => paths.some(isInProject))
      .map(([name, paths]) => shellCommand(["export", `${name}=${paths.map(moved).join(delimiter)}`])),
    ...programs ? [`export PATH=${shellCommand([programs])}:"$PATH"`] : [],
  ];
}
