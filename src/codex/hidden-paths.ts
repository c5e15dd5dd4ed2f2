import { readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { isWithin, reachable } from "../base/paths.ts";
import type { Places } from "./places.ts";

/** Under the Codex home: credentials, what may quote them, and the user's own conversations. */
const CODEX_HOME_SECRETS = [
  ["auth.json", ".credentials.json", ".env", "secrets", "config.toml", "shell_snapshots"],
  ["sessions", "archived_sessions", "history.jsonl", "app-server-control"],
].flat();

/** Under the user's home: where common tools keep credentials. */
const HOME_SECRETS = [
  [".ssh", ".gnupg", ".netrc", ".git-credentials", ".npmrc", ".pypirc", ".pgpass", ".vault-token"],
  [".aws", ".azure", ".config/gcloud", ".kube/config", ".docker/config.json", ".config/gh/hosts.yml"],
  [".cargo/credentials.toml", ".codex/auth.json", ".claude/.credentials.json"],
].flat();

/** Each denied path slows every command, so a directory that is denied piece by piece gives at most this many. */
const MAX_PIECES = 40;

/** A profile that denies nothing lets the user's `allow` rules run commands unconfined. So this is always denied. */
const ALWAYS_DENIED = resolve("/.ultracode-for-codex-denied");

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

/** What an agent in `checkout` may not read. It keeps the `readOnlyRoots`, even inside a hidden directory. */
export function hiddenPaths(places: Places, checkout: string, readOnlyRoots: string[]): string[] {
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
