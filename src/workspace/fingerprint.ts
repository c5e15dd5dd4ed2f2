import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../base/hash.ts";
import { canonicalJson, isObject, type Json } from "../base/json.ts";
import { isSecretPath } from "../base/secret-files.ts";
import { counted, inert, preview } from "../base/text.ts";
import { GitError } from "../git/command.ts";
import { holdsRepository } from "../git/project.ts";
import { findRepository, fromCwd } from "../git/repository.ts";
import { readGitStatus, type StatusEntry, submoduleHead } from "../git/status.ts";

const MAX_NAMED_FILES = 200;
const MAX_HASHED_BYTES = 1024 * 1024;
const MAX_NAMES_IN_SENTENCE = 5;

type Fingerprint = {
  version: 1;
  head: string | null;
  /** The first uncommitted files by path, each with a digest. */
  files: [path: string, digest: string][];
  /** One digest for all the others; null when there are none. */
  rest: string | null;
};

function shortHash(data: string | Uint8Array): string {
  return sha256(data).slice(-16);
}

/** Large, secret-looking and unnamed files go by their size and time, which keeps a launch quick. */
async function digest(root: string, { code, path }: StatusEntry, isNamed: boolean): Promise<string> {
  const file = join(root, path);
  if (code[1] === "D") return "absent";
  try {
    const stats = lstatSync(file);
    if (stats.isSymbolicLink()) return shortHash(`link ${readlinkSync(file)}`);
    if (stats.isDirectory()) {
      const isSubmodule = code !== "??" && holdsRepository(file);
      return isSubmodule ? shortHash(await submoduleHead(file)) : "directory";
    }
    const isHashed = isNamed && stats.isFile() && stats.size <= MAX_HASHED_BYTES && !isSecretPath(path);
    return shortHash(isHashed ? readFileSync(file) : `${stats.size} ${stats.mtimeMs}`) +
      (stats.mode & 0o100 ? "x" : "");
  } catch {
    return "absent";
  }
}

/** A small value that changes when HEAD or an uncommitted file does. Null where git cannot tell. */
export async function workspaceFingerprint(cwd: string, isLeftOut?: (path: string) => boolean): Promise<Json> {
  const repository = await findRepository(cwd);
  if ("problem" in repository) return null;
  const files: Fingerprint["files"] = [];
  try {
    for (const entry of await readGitStatus(repository)) {
      const [path, isNamed] = [fromCwd(repository, entry.path), files.length < MAX_NAMED_FILES];
      if (!isLeftOut?.(path)) files.push([path, await digest(repository.directory, entry, isNamed)]);
    }
  } catch (error) {
    if (error instanceof GitError) return null;
    throw error;
  }
  const others = files.splice(MAX_NAMED_FILES);
  const rest = others.length ? shortHash(JSON.stringify(others)) : null;
  return { version: 1, head: repository.head ?? null, files, rest } satisfies Fingerprint;
}

function isFingerprint(value: Json): value is Fingerprint {
  return isObject(value) && value.version === 1;
}

/** The files that surely differ. A name that one side lacks may only have moved into its `rest`. */
function differingFiles(before: Fingerprint, after: Fingerprint): string[] {
  const [was, now] = [new Map(before.files), new Map(after.files)];
  return [...new Set([...was.keys(), ...now.keys()])].sort().filter((path) =>
    was.get(path) !== now.get(path) && (was.has(path) || !before.rest) && (now.has(path) || !after.rest)
  );
}

function describeFiles(before: Fingerprint, after: Fingerprint): string | undefined {
  if (canonicalJson([before.files, before.rest]) === canonicalJson([after.files, after.rest])) return undefined;
  const paths = differingFiles(before, after);
  if (paths.length === 0) return "uncommitted changes differ";
  const names = paths.slice(0, MAX_NAMES_IN_SENTENCE).map((path) => inert(preview(path, 80))).join(", ");
  const more = paths.length > MAX_NAMES_IN_SENTENCE ? ` and ${paths.length - MAX_NAMES_IN_SENTENCE} more` : "";
  const amount = `${before.rest === after.rest ? "" : "at least "}${counted(paths.length, "file")}`;
  return `uncommitted changes differ in ${amount} (${names}${more})`;
}

/** One sentence on how the workspace changed between two fingerprints; undefined when it did not. */
export function describeDrift(before: Json, after: Json): string | undefined {
  if (!isFingerprint(before)) return undefined;
  if (!isFingerprint(after)) return "The workspace changed: it is no longer a git checkout that can be read.";
  const commit = ({ head }: Fingerprint): string => head?.slice(0, 12) ?? "no commit";
  const moved = before.head === after.head ? undefined : `HEAD moved from ${commit(before)} to ${commit(after)}`;
  const clauses = [moved, describeFiles(before, after)].filter((clause) => clause !== undefined);
  return clauses.length ? `The workspace changed: ${clauses.join(", and ")}.` : undefined;
}
