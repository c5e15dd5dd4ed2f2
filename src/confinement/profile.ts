import { existsSync, readFileSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { UserError } from "../base/errors.ts";
import { codexHome, stateRoot } from "../base/homes.ts";
import type { JsonObject } from "../base/json.ts";
import { isWithin, reachable, real } from "../base/paths.ts";
import type { Hidden } from "./hidden.ts";

/** The name under which Codex gets a profile of ours. */
export const PROFILE_NAME = "ultracode-for-codex-agent";

/** Codex keeps these read-only at the top of a directory that may be written, and runs no command if one is a link. */
export const PROTECTED_NAMES: string[] = [".git", ".codex", ".agents", ".aws"];

/** A profile that denies nothing lets the user's `allow` rules run commands unconfined. So this is always denied. */
const ALWAYS_DENIED = resolve("/.ultracode-for-codex-denied");

/** Codex reads a path that holds any of these characters as a glob, and a glob can only deny. */
const GLOB_CHARACTER = /[*?[\]]/;

/** Where commands run, and what they may do beyond reading. */
export interface Access {
  cwd: string;
  /** The top of the worktree that holds `cwd`, unless they run in the project itself. */
  worktree?: string;
  canWrite: boolean;
  network: boolean;
}

/** The sandbox that gives an `Access` and no more. Its paths are real. */
export interface Confinement extends Access {
  /** The top of the project or of the worktree. */
  checkout: string;
  /** The directory that may be written, if any may. */
  root: string;
  /** What may not be read. */
  hidden: string[];
  /** A Codex permission profile. */
  profile: JsonObject;
}

/** The directory that holds the objects and refs of the checkout at `root`. */
function gitDirectories(root: string): string[] {
  return reachable([join(root, ".git")]).flatMap((dotGit) => {
    if (!statSync(dotGit).isFile()) return [dotGit];
    const linked = resolve(root, readFileSync(dotGit, "utf8").replace("gitdir:", "").trim());
    return reachable([linked.replace(/[\\/]worktrees[\\/][^\\/]+$/, "")]);
  });
}

function denyRule(path: string): [string, string] {
  return [GLOB_CHARACTER.test(path) ? path.replace(/[*?[\]{}]/g, "[$&]") : path, "deny"];
}

/** Opens `root` and the temporary folder for writing, but not the `guarded` paths that happen to lie in them. */
function writeRules(root: string, temporary: string[], guarded: string[]): JsonObject {
  const readOnly = (paths: string[]): JsonObject => Object.fromEntries(paths.map((path) => [path, "read"]));
  const inRoot = guarded.filter((path) => path !== root && isWithin(path, root));
  const inTemporary = guarded.filter((path) => !isWithin(path, root) && temporary.some((area) => isWithin(path, area)));
  const canGuard = inTemporary.every((path) => !GLOB_CHARACTER.test(path) && !temporary.includes(path));
  return {
    ":workspace_roots": { ".": "write", ...readOnly(inRoot.map((path) => relative(root, path))) },
    ...canGuard && { ":tmpdir": "write", ":slash_tmp": "write", ...readOnly(inTemporary) },
  };
}

/** Throws a `UserError` when the directory is unfit, which Codex would not notice. */
export function confine(access: Access, hiddenInProject: Hidden, env: NodeJS.ProcessEnv): Confinement {
  const [cwd] = reachable([access.cwd]);
  if (!cwd) throw new UserError(`The agent's directory ${access.cwd} does not exist.`);
  const worktree = access.worktree && real(access.worktree);
  const [checkout, root] = [worktree ?? hiddenInProject.root, worktree ?? cwd];
  if (!isWithin(cwd, root)) throw new UserError(`The agent's directory ${access.cwd} leaves its worktree.`);
  const temporary = reachable(["/tmp", env.TMPDIR ?? "/tmp"]);
  // Under a directory that may be written, Codex would try to create a denied path that is missing.
  const isWritable = (path: string): boolean =>
    access.canWrite && [root, ...temporary].some((area) => isWithin(path, area));
  const hidden = hiddenInProject.pathsFor(worktree).filter((path) => !isWritable(path) || existsSync(path));
  const guarded = (): string[] =>
    [hiddenInProject.root, ...gitDirectories(checkout), ...reachable([codexHome(env), stateRoot(env)])]
      .filter((path) => !hidden.some((denied) => isWithin(path, denied)));
  const filesystem: JsonObject = {
    ":root": "read",
    ...access.canWrite && writeRules(root, temporary, guarded()),
    ...Object.fromEntries([ALWAYS_DENIED, ...hidden].map(denyRule)),
  };
  const profile = { filesystem, network: { enabled: access.network } };
  return { ...access, cwd, worktree, checkout, root, hidden, profile };
}
