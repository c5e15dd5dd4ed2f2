// What a worktree needs beyond what git stores: installed dependencies, submodules, `.env` files and whatever
// `.worktreeinclude` names. Each is a copy, since a test that reached the main checkout would pass on unedited code.
import { execFile } from "node:child_process";
import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { cp } from "node:fs/promises";
import { dirname, join, relative, sep } from "node:path";
import process from "node:process";
import { promisify } from "node:util";
import { Slots } from "../../base/async.ts";
import { hasCode } from "../../base/errors.ts";
import { isWithin, reachable, real } from "../../base/paths.ts";
import { isSecretPath } from "../../base/secret-files.ts";
import { removeTree } from "../../base/temporary.ts";
import { blankedDotenv, isDotenv, isHarmlessDotenv } from "../../confinement/dotenv.ts";
import { findHidden } from "../../confinement/hidden.ts";
import { git, splitRecords } from "../../git/command.ts";
import { holdsRepository } from "../../git/project.ts";
import { submodulePaths } from "../../git/status.ts";
import { unreadableNotice } from "../snapshot.ts";
import { findObstacle } from "./checkout-files.ts";
import { findPointers, repoint } from "./pointers.ts";

const INSTALLED =
  /(^|\/)(node_modules|bower_components|vendor(\/bundle)?|\.bundle|deps|Pods|\.yarn(\/[^/]+)?|\.pnp\.[\w.]+|[^/]+\.egg-info|__pypackages__)$/;
const COPY_ARGUMENTS = process.platform === "darwin" ? ["-cRPp"] : ["-a", "--reflink=auto"];
const COPIES_AT_ONCE = 4;

/** From where to where. */
export interface Copying {
  repository: string;
  /** Where the worktree will be. */
  destination: string;
  /** A folder that no agent can read, since a copy holds secrets until they are taken out. */
  staging: string;
  /** The real paths that the user lets agents read. */
  granted: string[];
  notice(message: string): void;
}

/** Something that has been copied, and its path from the top. */
export interface Extra {
  name: string;
  copy: string;
  isSubmodule: boolean;
}

function isReadable(path: string): boolean {
  try {
    return lstatSync(path).isSymbolicLink() || (accessSync(path, constants.R_OK), true);
  } catch {
    return false;
  }
}

/** `cp` is several times faster, and shares blocks where it can. It gives up at a file that cannot be read. */
async function copyTree(from: string, to: string, skip: (path: string) => void): Promise<void> {
  try {
    if (process.platform !== "win32") return void await promisify(execFile)("cp", [...COPY_ARGUMENTS, from, to]);
  } catch {
    await removeTree(to);
  }
  const filter = (path: string): boolean => {
    const stats = lstatSync(path);
    if (!isReadable(path)) return skip(path), false;
    return stats.isFile() || stats.isDirectory() || stats.isSymbolicLink();
  };
  await cp(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, filter });
}

async function namesToCopy(
  { repository, granted }: Copying,
): Promise<Map<string, "installed" | "submodule" | "other">> {
  const place = { directory: repository };
  const list = async (...options: string[]): Promise<string[]> =>
    splitRecords(await git(place, ["ls-files", "-z", "--others", ...options])).map((name) => name.replace(/\/$/, ""));
  const [ignored, untracked, included, submodules] = await Promise.all([
    list("--ignored", "--exclude-standard", "--directory"),
    list("--exclude-standard"),
    existsSync(join(repository, ".worktreeinclude")) ? list("--ignored", "--exclude-from=.worktreeinclude") : [],
    submodulePaths(place),
  ]);
  const has = (name: string, file: string): boolean => existsSync(join(repository, name, file));
  const installed = ignored.filter((name) =>
    INSTALLED.test(name) || has(name, "pyvenv.cfg") || has(name, "conda-meta")
  );
  const inProject = granted.filter((path) => isWithin(path, repository) && path !== repository)
    .map((path) => relative(repository, path).replaceAll(sep, "/")).filter((name) => !/^\.git(\/|$)/.test(name));
  const isGranted = (name: string): boolean => granted.some((path) => isWithin(join(repository, name), path));
  const secrets = [...ignored, ...untracked].filter((name) =>
    isSecretPath(name) && (isDotenv(name) || isGranted(name))
  );
  const names = new Map<string, "installed" | "submodule" | "other">([
    ...[...included, ...secrets, ...inProject].map((name) => [name, "other"] as const),
    ...installed.map((name) => [name, "installed"] as const),
    ...submodules.filter((name) => holdsRepository(join(repository, name))).map((name) => [name, "submodule"] as const),
  ]);
  const isCovered = (name: string): boolean =>
    dirname(name) !== "." && (names.has(dirname(name)) || isCovered(dirname(name)));
  return new Map([...names].filter(([name]) => !isCovered(name)));
}

/** Copies them into `staging`, with no secret and with nothing that leads back to the main checkout. */
export async function copyExtras(copying: Copying): Promise<Extra[]> {
  const { repository, destination, staging, granted, notice } = copying;
  const names = await namesToCopy(copying);
  if (!names.size) return [];
  const hiding = findHidden(repository);
  const slots = new Slots(COPIES_AT_ONCE);
  const skip = (path: string): void => notice(unreadableNotice(relative(repository, path)));

  const copyOne = async (name: string, kind: string, copy: string): Promise<boolean> => {
    const original = join(repository, name);
    // Dependencies that are kept elsewhere, behind a link, are as much the main checkout's.
    const [source] = kind === "installed" ? reachable([original]) : [original];
    if (!source || !isReadable(source)) return source && skip(original), false;
    const isPlainFile = lstatSync(source).isFile();
    const [hidden, found] = await Promise.all([
      hiding,
      findPointers(source),
      isPlainFile ? cp(source, copy, { mode: constants.COPYFILE_FICLONE }) : copyTree(source, copy, skip),
    ]);
    for (const pointer of found.pointers) {
      repoint(join(copy, pointer), join(original, pointer), repository, destination);
    }
    for (const inner of found.repositories) await removeTree(join(copy, inner));
    const listed = hidden.pathsFor().filter((path) => isWithin(path, source)).map((path) => relative(source, path));
    const named = kind === "other" ? found.secretNames : [];
    for (const inner of new Set([...listed, ...named, ...hidden.covers(source) ? [""] : []])) {
      const [from, to] = [join(source, inner), join(copy, inner)];
      await removeTree(to);
      if (!hidden.covers(real(from)) && isHarmlessDotenv(from)) await cp(from, to, { dereference: true });
      // Agents of other runs can read worktrees. Behind a link, a secret stays hidden from those that have no grant.
      else if (granted.some((path) => isWithin(real(from), path))) symlinkSync(real(from), to);
      else {
        const blanked = blankedDotenv(from);
        if (blanked !== undefined) writeFileSync(to, blanked);
      }
    }
    return lstatSync(copy, { throwIfNoEntry: false }) !== undefined;
  };

  const extras = await Promise.allSettled([...names].map(([name, kind], index) =>
    slots.run(async () => {
      const copy = join(staging, `${index}`);
      return await copyOne(name, kind, copy) ? { name, copy, isSubmodule: kind === "submodule" } : [];
    })
  ));
  return extras.flatMap((one) => {
    if (one.status === "fulfilled") return one.value;
    // It went while it was being copied.
    if (hasCode(one.reason, "ENOENT")) return [];
    throw one.reason;
  });
}

/** Moves the copies into the checkout at `top`, wherever that has nothing of the name. Returns those that it moved. */
export function placeExtras(extras: Extra[], top: string): Extra[] {
  return extras.filter(({ name, copy }) => {
    const path = join(top, name);
    if (findObstacle(top, name, new Set()) || lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === false) {
      return false;
    }
    rmSync(path, { recursive: true, force: true });
    mkdirSync(dirname(path), { recursive: true });
    renameSync(copy, path);
    return true;
  });
}
