import { existsSync, readFileSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import type { JsonObject } from "../base/json.ts";
import { checkoutRoot, isWithin, reachable, real } from "../base/paths.ts";
import { AgentError, type AgentSpec } from "../engine/backend.ts";
import { hiddenPaths } from "./hidden-paths.ts";
import type { Places } from "./places.ts";

/** Where one agent works and what it may touch. */
export interface AgentSandbox {
  /** The real path of its directory. */
  cwd: string;
  /** The directory that it may write, if it may write at all. */
  root: string;
  /** What it may not read. */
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
export function sandboxFor(spec: AgentSpec, places: Places): AgentSandbox {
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
