// Tells whether a project changed while a step ran. What we and Codex store is no part of it, wherever that is kept.
import { lstatSync } from "node:fs";
import { join, resolve } from "node:path";
import { hashJson } from "../base/hash.ts";
import { codexHome, stateRoot } from "../base/homes.ts";
import { entriesOf, isWithin, reachable } from "../base/paths.ts";
import { workspaceFingerprint } from "./fingerprint.ts";

/** Outside git, a project with more entries than this gets no stamp. */
const MAX_ENTRIES = 20_000;

function filesUnder(root: string, isOurs: (path: string) => boolean): string[] | undefined {
  const [folders, files] = [[root], [] as string[]];
  for (const folder of folders) {
    for (const entry of entriesOf(folder)) {
      const path = join(folder, entry.name);
      const stats = entry.isDirectory() || isOurs(path) ? undefined : lstatSync(path, { throwIfNoEntry: false });
      if (stats) files.push(`${path} ${stats.size} ${stats.mtimeMs} ${stats.mode}`);
      else if (entry.isDirectory() && !isOurs(path)) folders.push(path);
      if (files.length + folders.length > MAX_ENTRIES) return undefined;
    }
  }
  return files.sort();
}

/** A value that changes when a file that git does not ignore does, or outside git any file. Null if none can be taken. */
export async function projectStamp(cwd: string): Promise<string | null> {
  const ours = reachable([stateRoot(), codexHome()]).filter((folder) => !isWithin(cwd, folder));
  const isOurs = (path: string): boolean => ours.some((folder) => isWithin(resolve(cwd, path), folder));
  try {
    const state = await workspaceFingerprint(cwd, isOurs) ?? filesUnder(cwd, isOurs);
    return state ? hashJson(state) : null;
  } catch {
    return null;
  }
}
