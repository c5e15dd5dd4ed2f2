/** `default` lists generated files, vendored files and lockfiles without reading them; `all` reads them. */
export type EvidenceScope = "default" | "all";

/** Which step of a change: merge base to HEAD, HEAD to index, or index to working tree (with untracked files). */
export type DiffKind = "committed" | "staged" | "unstaged";

/** Why a changed file was not read. */
export type DropRule =
  | "secret"
  | "binary"
  | "generated"
  | "vendored"
  | "lockfile"
  | "submodule"
  | "nested_repository"
  | "unreadable";

/** One hunk. Its line numbers are those of the two sides of its own diff. */
export type EvidenceHunk = {
  /** `hunk:<kind>:<path>:<n>`, counting from 1. */
  ref: string;
  oldStart: number;
  oldLines: number;
  newStart: number;
  newLines: number;
  /** The `@@` line and the body, ending in a line feed. A new file is one hunk, however large. */
  text: string;
};

/** What one step did to one file. A pure rename, a mode change and an empty file have no hunks. */
export type FileDiff = {
  kind: DiffKind;
  /** `diff:<kind>:<path>`. */
  ref: string;
  /** Git's mode (`100644`, `100755`, `120000` for a symbolic link); null on a side that lacks the file. */
  oldMode: string | null;
  newMode: string | null;
  hunks: EvidenceHunk[];
};

/** One changed file that was read. */
export type EvidenceFile = {
  /** Its newest name, relative to the run's directory; it starts with `../` for a file outside that. */
  path: string;
  /** `file:<path>`. */
  ref: string;
  /** Over all steps together. */
  status: "added" | "modified" | "deleted" | "renamed" | "conflicted";
  /** Its first name, when it was renamed. */
  oldPath: string | null;
  /** Lines in the working tree now; 0 when deleted. */
  lineCount: number;
  /** Oldest step first, at most one of each kind. */
  diffs: FileDiff[];
};

/** One changed file that was not read. */
export type DroppedFile = { path: string; rule: DropRule };

/** A whole change. Every changed file is in `files` or in `dropped`, each sorted by path from the top level. */
export type ChangeEvidence = {
  /** `git:<HEAD>:sha256:<hex>`; HEAD is all zeros when there is none. */
  sourceSnapshotId: string;
  contextHash: string;
  allowedEvidenceIndexDigest: string;
  diffBaseRef: string | null;
  /** True when there is nothing to review. */
  gated: boolean;
  /** When gated, why, and what to do; else null. */
  reason: string | null;
  files: EvidenceFile[];
  dropped: DroppedFile[];
};

/** The `evidence` block of `--validate`. */
export type EvidenceSummary = {
  gated: boolean;
  allowedFileRefs: number;
  allowedEvidenceRefs: string[];
  reason?: string;
  dropped: DroppedFile[];
};
