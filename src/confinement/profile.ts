import { existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { UserError } from "../base/errors.ts";
import { codexHome, GLOB_CHARACTER, stateRoot } from "../base/homes.ts";
import type { JsonObject } from "../base/json.ts";
import { isWithin, reachable, real } from "../base/paths.ts";
import { cacheVariables } from "./caches.ts";
import { replaceHiddenSettings } from "./git-config.ts";
import type { Hidden } from "./hidden.ts";
import { type Network, networkTable, proxyStartUp } from "./network.ts";
import { NO_START_UP, Scratch } from "./scratch.ts";
import { shellStartUp, withShell } from "./variables.ts";
import { besideWorktree, redirections, repositoryRules } from "./worktree.ts";

/** The name under which Codex gets a profile of ours. */
export const PROFILE_NAME = "ultracode-for-codex-agent";

/** Codex keeps these read-only at the top of a directory that may be written, and runs no command if one is a link. */
export const PROTECTED_NAMES: string[] = [".git", ".codex", ".agents", ".aws"];

/** A profile that denies nothing lets the user's `allow` rules run commands unconfined. So this is always denied. */
const ALWAYS_DENIED = resolve("/.ultracode-for-codex-denied");

/** Where commands run, and what they may do beyond reading. */
export interface Access {
  cwd: string;
  /** The top of the worktree that holds `cwd`, unless they run in the project itself. */
  worktree?: string;
  canWrite: boolean;
  /** Folders that may be written all the same. */
  openFolders?: string[];
  network: Network;
  /** Hidden paths that may be read, from the run's directory. */
  read?: string[];
  /** A managed policy forbids all writing. */
  lacksScratch?: boolean;
}

/** The sandbox that gives an `Access` and no more. Its paths are real. */
export interface Confinement extends Access {
  project: string;
  /** The top of the project or of the worktree. */
  checkout: string;
  /** The directory that may be written, if any may. */
  root: string;
  /** What may not be read. */
  hidden: string[];
  /** Those that are files of the project, from the run's directory. */
  hiddenFiles: string[];
  /** Those that are git's settings. */
  hiddenSettings: string[];
  scratch: string;
  /** What its commands must have set. */
  variables: Record<string, string>;
  /** A Codex permission profile. */
  profile: JsonObject;
}

/** What all the sandboxes of a run share. */
export interface Surroundings {
  /** The run's directory. */
  cwd: string;
  hidden: Hidden;
  env: NodeJS.ProcessEnv;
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
function writeRules(root: string, temporary: string[], guarded: string[], inWorktree: JsonObject): JsonObject {
  const readOnly = (paths: string[]): JsonObject => Object.fromEntries(paths.map((path) => [path, "read"]));
  const inRoot = guarded.filter((path) => path !== root && isWithin(path, root));
  const inTemporary = guarded.filter((path) => !isWithin(path, root) && temporary.some((area) => isWithin(path, area)));
  const canGuard = inTemporary.every((path) => !GLOB_CHARACTER.test(path) && !temporary.includes(path));
  return {
    ":workspace_roots": { ".": "write", ...readOnly(inRoot.map((path) => relative(root, path))), ...inWorktree },
    ...canGuard && { ":tmpdir": "write", ":slash_tmp": "write", ...readOnly(inTemporary) },
  };
}

/** Sets up a new `scratch` for `access`. Throws a `UserError` when the directory is unfit, which Codex would not notice. */
export function confine(access: Access, scratch: Scratch, surroundings: Surroundings): Confinement {
  const [hiddenInProject, env] = [surroundings.hidden, withShell(surroundings.env)];
  const { canWrite, network } = access;
  const [cwd] = reachable([access.cwd]);
  if (!cwd) throw new UserError(`The agent's directory ${access.cwd} does not exist.`);
  const worktree = access.worktree && real(access.worktree);
  const [checkout, root] = [worktree ?? hiddenInProject.root, worktree ?? cwd];
  if (!isWithin(cwd, root)) throw new UserError(`The agent's directory ${access.cwd} leaves its worktree.`);
  const openFolders = (access.openFolders ?? []).filter((folder) =>
    !GLOB_CHARACTER.test(folder) && real(folder) === folder
  );
  const temporary = reachable(["/tmp", env.TMPDIR ?? "/tmp"]);
  // Under a directory that may be written, Codex would try to create a denied path that is missing.
  const isWritable = (path: string): boolean => canWrite && [root, ...temporary].some((area) => isWithin(path, area));
  const granted = (access.read ?? []).map((path) => resolve(surroundings.cwd, path));
  const hidden = hiddenInProject.pathsFor(worktree, granted).filter((path) => !isWritable(path) || existsSync(path));
  const guarded = (): string[] =>
    [
      hiddenInProject.root,
      ...[checkout, hiddenInProject.root].flatMap(gitDirectories),
      ...reachable([codexHome(env), stateRoot(env)]),
    ]
      .filter((path) => !hidden.some((denied) => isWithin(path, denied)));
  const stores = worktree && canWrite && !GLOB_CHARACTER.test(worktree)
    ? besideWorktree(worktree, "stores")
    : scratch.path;
  mkdirSync(stores, { recursive: true });
  const filesystem: JsonObject = {
    ":root": "read",
    ...canWrite && writeRules(root, temporary, guarded(), worktree ? repositoryRules(worktree) : {}),
    ...Object.fromEntries(openFolders.map((folder) => [folder, "write"])),
    ...!access.lacksScratch && { [scratch.path]: "write", [stores]: "write" },
    ...Object.fromEntries([ALWAYS_DENIED, ...hidden].map(denyRule)),
  };
  const { root: project, gitConfig } = hiddenInProject;
  const canDownload = typeof network === "string" ? network === "open" : network.hosts.length > 0;
  const variables = access.lacksScratch ? NO_START_UP : {
    ...cacheVariables({ cwd, checkout, canWrite, canDownload, scratch: scratch.path, stores }, env),
    ...scratch.startUp([
      ...shellStartUp(),
      ...proxyStartUp(network),
      ...worktree ? redirections(project, worktree, env) : [],
      ...replaceHiddenSettings(gitConfig, hidden, project, scratch),
    ]),
  };
  return {
    ...access,
    ...{ cwd, worktree, project, checkout, root, hidden, variables, scratch: scratch.path },
    hiddenFiles: hiddenInProject.filesInProject(surroundings.cwd, granted),
    hiddenSettings: gitConfig.secretFiles.filter((file) => hidden.includes(file)),
    profile: { filesystem, network: networkTable(network) },
  };
}
