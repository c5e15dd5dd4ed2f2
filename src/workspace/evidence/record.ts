import { sha256 } from "../../base/hash.ts";
import { counted } from "../../base/text.ts";
import { fromCwd, type NoRepository, type Repository } from "../../git/repository.ts";
import { type ChangedFile, isDeleted } from "./changed-files.ts";
import type { ChangeEvidence, DiffKind, DroppedFile, FileChange, FileDiff, Hunk } from "./drop-rules.ts";

const DIFF_KINDS: readonly DiffKind[] = ["committed", "staged", "unstaged"];
const NO_HEAD = "0".repeat(40);

/** The ref of one file's diff of one kind. */
export function diffRef(kind: DiffKind, path: string): string {
  return `diff:${kind}:${path}`;
}

function toHunk(ref: string, text: string): Hunk {
  const [, oldStart, oldLines = 1, newStart, newLines = 1] = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))?/.exec(text)!;
  return { ref, oldStart: +oldStart!, oldLines: +oldLines, newStart: +newStart!, newLines: +newLines, text };
}

function toDiffs({ steps }: ChangedFile, path: string): FileDiff[] {
  return DIFF_KINDS.flatMap((kind) => {
    // There are two only when a later step renamed one changed file over another.
    const own = steps.filter((step) => step.kind === kind);
    if (own.length === 0) return [];
    const hunks = own.flatMap(({ hunks }) => hunks).map((text, n) => toHunk(`hunk:${kind}:${path}:${n + 1}`, text));
    const [oldMode, newMode] = [own[0]!.before?.mode ?? null, own.at(-1)!.after?.mode ?? null];
    return [{ kind, ref: diffRef(kind, path), oldMode, newMode, hunks }];
  });
}

function statusOf(file: ChangedFile, isRenamed: boolean): FileChange["status"] {
  if (file.isConflicted) return "conflicted";
  if (isDeleted(file)) return "deleted";
  return isRenamed ? "renamed" : file.steps[0]!.before ? "modified" : "added";
}

function toFile(repository: Repository, file: ChangedFile): FileChange {
  const path = fromCwd(repository, file.path);
  const firstName = file.steps.find((step) => step.oldPath !== file.path)?.oldPath;
  const diffs = toDiffs(file, path);
  // A link, or a file outside a sparse checkout, has only the lines that its diff shows.
  const last = isDeleted(file) ? undefined : diffs.at(-1)?.hunks.at(-1);
  return {
    path,
    ref: `file:${path}`,
    status: statusOf(file, firstName !== undefined),
    oldPath: firstName === undefined ? null : fromCwd(repository, firstName),
    lineCount: file.lineCount ?? (last ? Math.max(0, last.newStart + last.newLines - 1) : 0),
    diffs,
  };
}

/** Every ref that may be cited, file by file. */
export function evidenceRefs(files: FileChange[]): string[] {
  return files.flatMap((
    { ref, diffs },
  ) => [ref, ...diffs.flatMap(({ ref, hunks }) => [ref, ...hunks.map((h) => h.ref)])]);
}

/** The digest of a list of refs. */
export function indexDigest(refs: string[]): string {
  return sha256(JSON.stringify(refs));
}

function whyEmpty(dropped: DroppedFile[], diffBaseRef: string | undefined): string {
  if (dropped.length === 0) {
    return diffBaseRef === undefined
      ? `The working tree has no changes. To review commits, pass diffBaseRef, as in --args '{"diffBaseRef":"main"}'.`
      : `Nothing has changed since the merge base with ${diffBaseRef}. Pass an earlier diffBaseRef.`;
  }
  const rules = [...new Set(dropped.map(({ rule }) => rule))].sort();
  const isForgivable = rules.some((rule) => ["generated", "vendored", "lockfile"].includes(rule));
  const remedy = isForgivable ? " --evidence-scope all reads generated files, vendored files and lockfiles." : "";
  return `No changed file can be read: ${counted(dropped.length, "file")} dropped (${rules.join(", ")}).${remedy}`;
}

/** The evidence for files that `readChange` returned. Without a repository there are none, and it says why. */
export function toEvidence(
  source: Repository | NoRepository,
  changed: ChangedFile[],
  diffBaseRef: string | undefined,
): ChangeEvidence {
  const repository = "problem" in source ? { directory: "", prefix: "", head: undefined } : source;
  const files = changed.filter(({ rule }) => !rule).map((file) => toFile(repository, file));
  const dropped = changed.flatMap(({ path, rule }) => rule ? [{ path: fromCwd(repository, path), rule }] : []);
  // Not even a hash of a secret leaves here: a short one could be guessed from it.
  const state = changed.map(({ path, rule, steps }) =>
    rule === "secret" ? path : [path, steps.map(({ kind, after, contentId }) => [kind, after?.mode, contentId])]
  );
  const sourceSnapshotId = `git:${repository.head ?? NO_HEAD}:${sha256(JSON.stringify(state))}`;
  const allowedEvidenceIndexDigest = indexDigest(evidenceRefs(files));
  const gated = files.length === 0;
  const explain = (): string =>
    "problem" in source ? `There is no change to read: ${source.problem}.` : whyEmpty(dropped, diffBaseRef);
  return {
    sourceSnapshotId,
    contextHash: sha256(JSON.stringify([sourceSnapshotId, allowedEvidenceIndexDigest, diffBaseRef, dropped])),
    allowedEvidenceIndexDigest,
    diffBaseRef: diffBaseRef ?? null,
    gated,
    reason: gated ? explain() : null,
    files,
    dropped,
  };
}
