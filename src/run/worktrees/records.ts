// What the `worktrees` commands print, and the library resolves.

/** One worktree of a run. */
export interface WorktreeSummary {
  /** Null for the worktree of a single agent, which has an `agentId` unless it is superseded. */
  name: string | null;
  agentId: string | null;
  label: string;
  /** What became of the work in it. `superseded`: the newest attempt has no use for it. */
  state: "running" | "completed" | "failed" | "stopped" | "interrupted" | "superseded";
  /** What has been decided about it. `saved` is a state that was found in a directory before a restore. */
  disposition: "open" | "kept" | "discarded" | "applied" | "only_ignored" | "saved";
  attemptIndex: number;
  /** Null when it has no directory. */
  path: string | null;
}

/** One changed file. Paths start at the repository's top level. */
export interface ChangedFile {
  status: "added" | "modified" | "deleted" | "renamed";
  path: string;
  oldPath?: string;
}

/** What `worktrees list` prints. */
export interface WorktreeListRecord {
  kind: "ultracode.workflow.worktrees";
  version: 1;
  runId: string;
  count: number;
  worktrees: (WorktreeSummary & { changes: ChangedFile[] })[];
}

/** How one worktree landed. `changedBy` names those that changed a path earlier in the same apply. */
export type Landed =
  | { status: "applied" | "unchanged"; paths: string[]; commits?: string[]; branch?: string }
  | { status: "conflict"; conflicts: { path: string; reason: string; changedBy: string[] }[]; nextStep: string };

/** What `worktrees apply` prints. */
export interface WorktreeApplyRecord {
  kind: "ultracode.workflow.worktrees.apply";
  version: 1;
  status: Landed["status"];
  runId: string;
  worktrees: (WorktreeSummary & Landed)[];
  /** Those that only naming them would apply. */
  leftOut: WorktreeSummary[];
}

/** What `worktrees drop` prints. */
export interface WorktreeDropRecord {
  kind: "ultracode.workflow.worktrees.drop";
  version: 1;
  runId: string;
  dropped: WorktreeSummary[];
}

/** Where changes land. With neither, in the working tree alone. */
export interface LandingOptions {
  /** Makes commits on HEAD. */
  commit?: boolean;
  /** Makes a branch for each worktree, whose name starts with this. */
  branch?: string;
}
