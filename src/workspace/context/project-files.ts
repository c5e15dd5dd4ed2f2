import { readdirSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { Hidden } from "../../confinement/hidden.ts";
import { git, splitRecords } from "../../git/command.ts";
import { type DropRule, type EvidenceScope, ruleByContent, ruleByPath } from "../evidence/drop-rules.ts";
import { type FileStart, readFileStart, SNIFF_BYTES } from "../evidence/working-file.ts";

/** The files that a context may draw on. Both directories are real paths. */
export interface Project {
  cwd: string;
  /** Nothing outside it is read: the repository's top level, or else `cwd`. */
  boundary: string;
  hidden: Hidden;
  isRepository: boolean;
  scope: EvidenceScope;
  /** Each changed file, relative to `cwd`, with the rule that dropped it if one did. */
  changed: Map<string, DropRule | undefined>;
}

/** The start of a file and its path from `cwd`, or why it is not read. */
export type ProjectFile = (FileStart & { path: string }) | { refusal: string };

const MAX_WALKED_ENTRIES = 20_000;

function slashed(from: string, to: string): string {
  return relative(from, to).replaceAll(sep, "/");
}

function isOutside({ boundary }: Project, path: string): boolean {
  return /^\.\.(\/|$)/.test(slashed(boundary, path)) || isAbsolute(relative(boundary, path));
}

function realPath(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** Reads the start of a file, unless it or what it links to is outside the project, secret-looking or binary. */
export function readProjectFile(project: Project, name: string): ProjectFile {
  const named = resolve(project.cwd, name);
  const real = realPath(named);
  if (isOutside(project, real ?? named)) return { refusal: "outside the project" };
  if (real === undefined) return { refusal: "not found" };
  const path = slashed(project.cwd, real);
  const isSecret = [named, real].some((file) => project.hidden.has(file));
  if (isSecret || project.changed.get(path) === "secret") return { refusal: "secret" };
  // A remote's address in `.git/config` may hold a token.
  if (/(^|\/)\.git(\/|$)/i.test(slashed(project.boundary, real))) return { refusal: "git's own file" };
  const start = readFileStart(real, SNIFF_BYTES);
  if (!start) {
    return { refusal: statSync(real, { throwIfNoEntry: false })?.isDirectory() ? "a directory" : "unreadable" };
  }
  const rule = ruleByContent(start.text, "all");
  return rule ? { refusal: rule } : { ...start, path };
}

/** Breadth first, so that a huge tree loses its deepest files. Hidden and vendored directories are passed over. */
function walk({ cwd, scope }: Project): string[] {
  const [files, directories]: [string[], string[]] = [[], [""]];
  for (const directory of directories) {
    if (files.length + directories.length >= MAX_WALKED_ENTRIES) break;
    try {
      for (const entry of readdirSync(join(cwd, directory), { withFileTypes: true })) {
        const path = directory + entry.name;
        if (entry.name.startsWith(".")) continue;
        if (entry.isFile()) files.push(path);
        else if (entry.isDirectory() && !ruleByPath(`${path}/`, scope)) directories.push(`${path}/`);
      }
    } catch {
      // A directory that cannot be listed offers no files.
    }
  }
  return files;
}

/** The files worth offering unasked: changed ones, and those below `cwd` that no rule drops. Relative to `cwd`. */
export async function listCandidates(project: Project): Promise<string[]> {
  const { cwd, boundary, changed, scope } = project;
  const listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const below = project.isRepository ? splitRecords(await git({ directory: cwd }, listing)) : walk(project);
  const prefix = cwd === boundary ? "" : `${slashed(boundary, cwd)}/`;
  return [...new Set([...changed.keys(), ...below])]
    .filter((path) => changed.has(path) ? !changed.get(path) : !ruleByPath(prefix + path, scope));
}
