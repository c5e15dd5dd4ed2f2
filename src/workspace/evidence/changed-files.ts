import type { GitPlace } from "../../git/command.ts";
import { type RawChange, rawDiff, REGULAR, SUBMODULE } from "../../git/raw-diff.ts";
import { byPath, dirtySubmodules, ownOutputIn } from "../../git/status.ts";
import { listUntracked } from "../snapshot.ts";
import type { DiffCommands } from "./diff-commands.ts";
import type { DiffKind, DropRule } from "./drop-rules.ts";

/** What one kind of diff says about one file, and as much of its text as has been read. */
export interface Step extends Omit<RawChange, "unmerged"> {
  kind: DiffKind;
  /** Git has no diff for it, so it is read from the disk. */
  isUntracked: boolean;
  hunks: string[];
  /** Whether a limit cut `hunks` short. */
  isCut: boolean;
  /** Stands for the content of both sides. */
  contentId: string;
}

/** One file, followed through its renames. Paths start at the top level. */
export interface ChangedFile {
  path: string;
  /** Oldest first. */
  steps: Step[];
  isConflicted: boolean;
  rule: DropRule | undefined;
  /** Undefined unless it was read from the working tree. */
  lineCount: number | undefined;
}

/** Whether the file's last step removed it. */
export function isDeleted({ steps }: ChangedFile): boolean {
  return steps.length > 0 && steps.at(-1)!.after === undefined;
}

/** Every file that may have changed, sorted. One whose time alone changed is among them: git has yet to read it. */
export async function listChangedFiles(place: GitPlace, commands: DiffCommands): Promise<ChangedFile[]> {
  const isOutput = ownOutputIn(place);
  const [submodules, untracked, ...listings] = await Promise.all([
    dirtySubmodules(place),
    listUntracked(place, "utf8").then((paths) => paths.filter((path) => !isOutput(path))),
    ...commands.map(([, command]) => rawDiff(place, command)),
  ]);
  const files = new Map<string, ChangedFile>();
  const fileAt = (path: string): ChangedFile => {
    if (!files.has(path)) {
      files.set(path, { path, steps: [], isConflicted: false, rule: undefined, lineCount: undefined });
    }
    return files.get(path)!;
  };
  const addStep = (kind: DiffKind, change: Omit<RawChange, "unmerged">, isUntracked: boolean): void => {
    const { path, oldPath, before, after } = change;
    const { steps } = fileAt(path);
    if (oldPath !== path) {
      steps.push(...files.get(oldPath)?.steps ?? []);
      files.delete(oldPath);
    }
    steps.push({ kind, path, oldPath, before, after, isUntracked, hunks: [], isCut: false, contentId: "" });
  };

  for (const [index, [kind]] of commands.entries()) {
    for (const change of listings[index]!) {
      if (change.unmerged) fileAt(change.path).isConflicted = true;
      else addStep(kind, change, false);
    }
  }
  const gitlink = { mode: SUBMODULE, id: "" };
  for (const { path } of submodules.filter(({ path }) => fileAt(path).steps.at(-1)?.kind !== "unstaged")) {
    addStep("unstaged", { path, oldPath: path, before: gitlink, after: gitlink }, false);
  }
  // A conflicted file that our side deleted has nothing to be compared with.
  const orphans = listings.at(-1)!.filter(({ unmerged, after, path }) =>
    unmerged && after && fileAt(path).steps.at(-1)?.kind !== "unstaged"
  );
  for (const path of [...untracked, ...orphans.map(({ path }) => path)]) {
    addStep("unstaged", { path, oldPath: path, before: undefined, after: { mode: REGULAR, id: "" } }, true);
  }
  return [...files.values()].sort(byPath);
}
