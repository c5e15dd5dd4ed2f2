import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative, resolve } from "node:path";
import type { JsonObject } from "../base/json.ts";
import { AgentError, type AgentSpec } from "../engine/backend.ts";
import { checkoutRoot, isWithin, reachable } from "./paths.ts";
import { CODEX_HOME_SECRETS, findProjectSecrets, HOME_SECRETS } from "./secret-files.ts";

/** Each denied path slows every command, so a directory that is denied piece by piece gives at most this many. */
const MAX_PIECES = 40;

/** A profile that denies nothing lets the user's `allow` rules run commands unconfined. So this is always denied. */
const ALWAYS_DENIED = resolve("/.ultracode-for-codex-denied");

/** The places that matter to every agent of a run, as real paths. */
export interface Places {
  projectRoot: string;
  /** Where the run's directory lies in the project; empty at its top. */
  subdirectory: string;
  /** Relative to `projectRoot`, and so also to each worktree of it. */
  projectSecrets: string[];
  stateRoot: string;
  codexHome: string;
  home: string;
  temporary: string[];
}

/** Where one agent works and what it may touch. */
export interface Sandbox {
  /** The real path of its directory. */
  cwd: string;
  /** The directory that it may write, if it may write at all. */
  root: string;
  /** What it may not read. */
  hidden: string[];
  /** A Codex permission profile. */
  profile: JsonObject;
}

function real(path: string): string {
  return reachable([path])[0] ?? path;
}

/** Looks over the project and the user's directories, once for a run. */
export async function surveyPlaces(
  { cwd, env, stateRoot }: { cwd: string; env: NodeJS.ProcessEnv; stateRoot: string },
  codexHome: Promise<string>,
): Promise<Places> {
  const projectRoot = checkoutRoot(real(cwd));
  const [projectSecrets, codexHomePath] = await Promise.all([findProjectSecrets(projectRoot), codexHome]);
  return {
    projectRoot,
    subdirectory: relative(projectRoot, real(cwd)),
    projectSecrets,
    stateRoot: real(stateRoot),
    codexHome: real(codexHomePath),
    home: env.HOME ?? homedir(),
    temporary: reachable(["/tmp", env.TMPDIR ?? "/tmp"]),
  };
}

/** The directory that holds the objects and refs of the checkout at `root`. */
function gitDirectories(root: string): string[] {
  return reachable([join(root, ".git")]).flatMap((dotGit) => {
    if (!statSync(dotGit).isFile()) return [dotGit];
    const linked = resolve(root, readFileSync(dotGit, "utf8").replace("gitdir:", "").trim());
    return reachable([linked.replace(/[\\/]worktrees[\\/][^\\/]+$/, "")]);
  });
}

/** `path`, or all that is in it apart from `kept`. Codex can reopen part of a denied directory only for writing. */
function allBut(path: string, kept: string[]): string[] {
  if (kept.includes(path)) return [];
  if (!kept.some((inner) => isWithin(inner, path))) return [path];
  const children = readdirSync(path, { withFileTypes: true })
    .flatMap((entry) => entry.isSymbolicLink() ? [] : [join(path, entry.name)]);
  const leadsToKept = (child: string): boolean => kept.some((inner) => isWithin(inner, child));
  return [
    ...children.filter((child) => !leadsToKept(child)).slice(0, MAX_PIECES),
    ...children.filter(leadsToKept).flatMap((child) => allBut(child, kept)),
  ];
}

function hiddenPaths(places: Places, checkout: string, readOnlyRoots: string[]): string[] {
  const stores = reachable([
    places.stateRoot,
    ...CODEX_HOME_SECRETS.map((name) => join(places.codexHome, name)),
    ...HOME_SECRETS.map((name) => join(places.home, name)),
  ]);
  const inProject = [places.projectRoot, checkout].flatMap((root) =>
    places.projectSecrets.map((name) => join(root, name))
  );
  // `.env` is also a common name for a Python environment.
  const files = reachable([join(places.home, ".env"), ...inProject]).filter((path) => statSync(path).isFile());
  return [...new Set([ALWAYS_DENIED, ...stores.flatMap((path) => allBut(path, readOnlyRoots)), ...files])];
}

/** Codex reads a path that holds any of these characters as a glob, and a glob can only deny. */
const GLOB_CHARACTER = /[*?[\]]/;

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

/** The top of the worktree that `cwd` names, judged by the name alone: an earlier try could change what lies below. */
function worktreeTop(cwd: string, { subdirectory }: Places): string {
  const top = cwd.slice(0, cwd.length - subdirectory.length);
  return real(join(top, subdirectory) === cwd && existsSync(join(top, ".git")) ? top : cwd);
}

/** The sandbox of one agent. Throws an `AgentError` when its directory is unfit, which Codex would not notice. */
export function sandboxFor(spec: AgentSpec, places: Places): Sandbox {
  const { write, network } = spec.capabilities;
  const [cwd] = reachable([spec.cwd]);
  if (!cwd) throw new AgentError("terminal", `The agent's directory ${spec.cwd} does not exist.`);
  const root = write === "worktree" ? worktreeTop(spec.cwd, places) : cwd;
  if (!isWithin(cwd, root)) throw new AgentError("terminal", `The agent's directory ${spec.cwd} leaves its worktree.`);
  const checkout = checkoutRoot(root);
  const readOnlyRoots = [places.projectRoot, checkout].filter((path) => write === "none" || path !== root);
  const hidden = hiddenPaths(places, checkout, readOnlyRoots);
  const filesystem: JsonObject = {
    ":root": "read",
    ...write !== "none" &&
      writeRules(root, places.temporary, [...readOnlyRoots, ...gitDirectories(checkout), places.codexHome]),
    ...Object.fromEntries(hidden.map(denyRule)),
  };
  return { cwd, root, hidden, profile: { filesystem, network: { enabled: network } } };
}
