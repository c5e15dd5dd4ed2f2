import type { DroppedFile } from "../script/globals.ts";

// Scripts receive the evidence as it is read, so its types live with theirs.
export type { ChangeEvidence, DiffKind, DroppedFile, DropRule, FileChange, FileDiff, Hunk } from "../script/globals.ts";

/** `default` lists generated files, vendored files and lockfiles without reading them; `all` reads them. */
export type EvidenceScope = "default" | "all";

/** The `evidence` block of `--validate`. */
export type EvidenceSummary = {
  gated: boolean;
  allowedFileRefs: number;
  allowedEvidenceRefs: string[];
  reason?: string;
  dropped: DroppedFile[];
};
