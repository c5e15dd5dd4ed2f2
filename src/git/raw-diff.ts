import { gitBytes, type GitPlace, splitRecords } from "./command.ts";

/** The mode of a symbolic link. */
export const SYMLINK = "120000";
/** The mode of a submodule. */
export const SUBMODULE = "160000";
/** The mode of an executable file. */
export const EXECUTABLE = "100755";
/** The mode of any other file. */
export const REGULAR = "100644";

/** One version of a file, as git stores it. */
export interface Version {
  mode: string;
  id: string;
}

/** One file that differs between two sides. A side that lacks the file is undefined. */
export interface RawChange {
  path: string;
  /** Equal to `path`, unless the file was renamed. */
  oldPath: string;
  before: Version | undefined;
  after: Version | undefined;
  unmerged: boolean;
}

function version(mode: string, id: string): Version | undefined {
  return mode === "000000" ? undefined : { mode, id };
}

/** Lists the files that a plumbing diff command finds. With `latin1`, names keep their bytes whatever they are. */
export async function rawDiff(
  place: GitPlace,
  [command, ...args]: string[],
  encoding: "utf8" | "latin1" = "utf8",
): Promise<RawChange[]> {
  const output = await gitBytes(place, [command!, "--raw", "-z", "--no-abbrev", ...args]);
  const records = splitRecords(output.toString(encoding));
  const changes: RawChange[] = [];
  for (let index = 0; index < records.length;) {
    const [oldMode, newMode, oldId, newId, status] = records[index++]!.slice(1).split(" ");
    const oldPath = records[index++]!;
    const path = status!.startsWith("R") ? records[index++]! : oldPath;
    const [before, after] = [version(oldMode!, oldId!), version(newMode!, newId!)];
    changes.push({ path, oldPath, before, after, unmerged: status === "U" });
  }
  return changes;
}

/** The command that compares two trees or commits, with renames. */
export function treeDiff(from: string, to: string): string[] {
  return ["diff-tree", "-r", "-M", "--ignore-submodules=none", from, to];
}
