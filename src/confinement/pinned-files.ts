// Linux hides a file by a mount on it, and drops that mount when a process outside renames another file into its place.
// A command that is running can then read it. A process that has a mount of its own there cannot do that.
import { existsSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import process from "node:process";
import which from "which";
import { invalidInput } from "../base/errors.ts";
import { isWithin, reachable, real } from "../base/paths.ts";

/** Hidden files that a program must not replace. */
export interface PinnedFiles {
  readOnly: string[];
  /** It can still write into these. */
  writable: string[];
}

/** The bubblewrap that this Codex would use: the system's, else its own. None from the project, which agents may write. */
export function findBubblewrap(codex: string, project: string, env: NodeJS.ProcessEnv): string | undefined {
  const folder = dirname(real(codex));
  const onPath = (env.PATH ?? "").split(delimiter).filter((entry) =>
    isAbsolute(entry) && !isWithin(real(entry), project)
  );
  const path = [...onPath, join(folder, "../codex-resources"), join(folder, "codex-resources")].filter(existsSync);
  return path.length && which.sync("bwrap", { path: path.join(delimiter), nothrow: true }) || undefined;
}

/** `argv`, so that it cannot replace those of the files that exist. It is confined in no other way. */
export function withPinnedFiles(argv: string[], files: PinnedFiles, bubblewrap: string | undefined): string[] {
  const mounts = (flag: string, paths: string[]): string[] => reachable(paths).flatMap((path) => [flag, path, path]);
  const pins = [...mounts("--ro-bind", files.readOnly), ...mounts("--bind", files.writable)];
  if (process.platform !== "linux" || !pins.length) return argv;
  if (!bubblewrap) throw invalidInput(`Keeping ${pins[1]} hidden from agents needs \`bwrap\`. Install bubblewrap.`);
  return [bubblewrap, "--dev-bind", "/", "/", ...pins, "--", ...argv];
}
