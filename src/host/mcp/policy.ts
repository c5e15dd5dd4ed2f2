import { existsSync } from "node:fs";
import { dirname, join, parse } from "node:path";
import process from "node:process";
import * as z from "zod";
import { isWithin, reachable } from "../../base/paths.ts";
import { PROTECTED_NAMES } from "../../confinement/profile.ts";
import { holdsRepository, projectDirectories } from "../../git/project.ts";

const ENTRY = z.object({
  access: z.string(),
  path: z.object({ path: z.string().optional(), value: z.object({ kind: z.string() }).optional() }),
});

const PROFILE = z.discriminatedUnion("type", [
  z.object({ type: z.literal("disabled") }),
  z.object({ type: z.literal("external"), network: z.string() }),
  z.object({
    type: z.literal("managed"),
    network: z.string(),
    file_system: z.object({ type: z.enum(["restricted", "unrestricted"]), entries: z.array(ENTRY).default([]) }),
  }),
]);

/** What may be done in a directory and all below it, unless a deeper rule says otherwise. */
export interface PathRule {
  /** A real path. */
  path: string;
  isWritable: boolean;
  isTemporary: boolean;
}

/** What a Codex conversation's sandbox allows. */
export interface Policy {
  /** There is no sandbox at all. */
  isFullAccess: boolean;
  hasNetwork: boolean;
  /** No path is hidden from it. */
  readsEverything: boolean;
  rules: PathRule[];
}

/** The profile of a caller whose own is unknown, in Codex's notation. */
export const NARROWEST_PROFILE = {
  type: "managed",
  network: "restricted",
  file_system: {
    type: "restricted",
    entries: [{ path: { type: "special", value: { kind: "root" } }, access: "read" }],
  },
};

const WRITES_EVERYWHERE: PathRule[] = [{ path: "/", isWritable: true, isTemporary: false }];

/** `path` with its links resolved, as far as it exists. */
export function realPath(path: string): string {
  const parent = dirname(path);
  return reachable([path])[0] ?? (parent === path ? path : join(realPath(parent), path.slice(parent.length)));
}

function rulesOf({ access, path: { path, value } }: z.infer<typeof ENTRY>): PathRule[] {
  const isWritable = access === "write";
  const temporary = { slash_tmp: "/tmp", tmpdir: process.env.TMPDIR }[value?.kind ?? ""];
  const place = value?.kind === "root" ? "/" : temporary ?? path;
  return place ? [{ path: realPath(place), isWritable, isTemporary: Boolean(temporary) }] : [];
}

/** Reads a permission profile. One that we cannot read counts as allowing nothing. */
export function policyOf(permissionProfile: unknown): Policy {
  const { data: profile } = PROFILE.safeParse(permissionProfile);
  if (!profile) return { isFullAccess: false, hasNetwork: false, readsEverything: false, rules: [] };
  const isFullAccess = profile.type === "disabled";
  const hasNetwork = isFullAccess || profile.network === "enabled";
  if (profile.type !== "managed" || profile.file_system.type === "unrestricted") {
    return { isFullAccess, hasNetwork, readsEverything: true, rules: WRITES_EVERYWHERE };
  }
  const { entries } = profile.file_system;
  const readsEverything = entries.some(({ path }) => path.value?.kind === "root") &&
    entries.every(({ access }) => access === "read" || access === "write");
  return { isFullAccess, hasNetwork, readsEverything, rules: entries.flatMap(rulesOf) };
}

/** Whether the policy lets any file be written. */
export function writesEverywhere({ rules }: Policy): boolean {
  return rules === WRITES_EVERYWHERE;
}

/** Whether the policy lets the real path `path` be written. The deepest rule decides, and of equals the narrowest. */
export function canWrite(policy: Policy, path: string): boolean {
  const [rule] = policy.rules.filter((rule) => isWithin(path, rule.path))
    .sort((a, b) => b.path.length - a.path.length || Number(a.isWritable) - Number(b.isWritable));
  if (!rule?.isWritable) return false;
  return writesEverywhere(policy) || !PROTECTED_NAMES.some((name) => isWithin(path, join(rule.path, name)));
}

/** The files from which git or Codex would take settings in `cwd`. Git also takes a loose `HEAD` for a repository. */
function settingsFor(cwd: string): string[] {
  // A repository's settings can name another work tree, and git then gives no project but still obeys them.
  const root = projectDirectories(cwd, parse(cwd).root).find(holdsRepository) ?? cwd;
  return projectDirectories(cwd, root).flatMap((directory) => {
    const has = (name: string): boolean => existsSync(join(directory, name));
    return [".git", ".codex", ...has("HEAD") && !has(".git") ? ["config"] : []].map((name) => join(directory, name));
  });
}

/** A setting through which a confined caller could choose what git or Codex starts, unconfined, in `cwd`. */
export function writableSettings(policy: Policy, cwd: string): string | undefined {
  return writesEverywhere(policy) ? undefined : settingsFor(cwd).find((path) => canWrite(policy, realPath(path)));
}
