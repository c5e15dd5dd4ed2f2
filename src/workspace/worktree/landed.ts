// What the user has done with a worktree. It is kept beside the worktree, whose directory may be gone by then.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { unlessMissing, writeAtomically } from "../../base/files.ts";
import { parseObject } from "../../base/json.ts";
import { TEXT } from "../../base/stored-file.ts";
import { besideWorktree } from "../../confinement/worktree.ts";
import type { Worktree } from "./record.ts";

const LANDING = v.object({
  version: v.literal(1),
  how: v.picklist(["applied", "committed", "branched", "dropped"]),
  /** What it held then. */
  checkpoint: v.object({ tree: TEXT, refs: TEXT }),
  /** For a named worktree, the tree that its script had left. A resume that leaves another makes this record void. */
  over: v.optional(TEXT),
  /** The newest commit that it made on HEAD. */
  commit: v.optional(TEXT),
  /** The tree that last went into the working tree. */
  appliedTree: v.optional(TEXT),
});

/** The last thing that was done with a worktree. */
export type Landing = v.InferOutput<typeof LANDING>;

/** Undefined if nothing was, or the record is damaged. */
export function readLanding({ path, gitDirectory, store }: Worktree): Landing | undefined {
  const read = (file: string): string => unlessMissing(() => readFileSync(file, "utf8")) ?? "";
  const record = parseObject(read(besideWorktree(path, "landed")));
  if (v.is(LANDING, record)) return record;
  const tree = !store && read(join(gitDirectory, "ultracode-applied")).trim();
  return tree ? { version: 1, how: "applied", checkpoint: { tree, refs: "" }, appliedTree: tree } : undefined;
}

/** Records it. */
export function writeLanding(worktree: Worktree, landing: Omit<Landing, "version" | "appliedTree">): void {
  const isInFiles = landing.how === "applied" || landing.how === "committed";
  const appliedTree = isInFiles ? landing.checkpoint.tree : readLanding(worktree)?.appliedTree;
  writeAtomically(besideWorktree(worktree.path, "landed"), JSON.stringify({ version: 1, ...landing, appliedTree }), {
    flush: true,
  });
}
