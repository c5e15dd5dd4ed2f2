import { invalidInput } from "../../base/errors.ts";
import { findRepository, type NoRepository, type Repository } from "../../git/repository.ts";
import { readChange, type ReadOptions } from "./change-reader.ts";
import type { ChangedFile } from "./changed-files.ts";
import { invalidBase } from "./diff-commands.ts";
import type { ChangeEvidence, EvidenceScope, EvidenceSummary } from "./drop-rules.ts";
import { evidenceRefs, toEvidence } from "./record.ts";

const MAX_MEBIBYTES = 48;

/** Which change to read. */
export interface EvidenceRequest {
  cwd: string;
  /** Adds the commits since the merge base with this ref to the working tree's changes. */
  diffBaseRef?: string;
  scope: EvidenceScope;
}

/** The changed files; none where there is no repository, unless a `diffBaseRef` asked for one. */
export async function readAnyChange(source: Repository | NoRepository, options: ReadOptions): Promise<ChangedFile[]> {
  if (!("problem" in source)) return await readChange(source, options);
  if (options.diffBaseRef === undefined) return [];
  throw invalidBase(options.diffBaseRef, `cannot be resolved: ${source.problem}`);
}

function refuseSize(path: string): never {
  throw invalidInput(
    `The change is too large to review: its text passes ${MAX_MEBIBYTES} MiB at ${JSON.stringify(path)}. ` +
      "Review it in parts, ignore untracked data in .gitignore, or mark files linguist-generated in .gitattributes.",
  );
}

/** Reads a whole change. Rejects with `workflow_input_invalid` for a bad `diffBaseRef` or a change past the limit. */
export async function collectEvidence({ cwd, diffBaseRef, scope }: EvidenceRequest): Promise<ChangeEvidence> {
  const source = await findRepository(cwd);
  const limit = MAX_MEBIBYTES * 1024 * 1024;
  const options = { scope, diffBaseRef, maxStepBytes: limit, maxTotalBytes: limit, onCut: refuseSize };
  return toEvidence(source, await readAnyChange(source, options), diffBaseRef);
}

/** What `--validate` shows of the evidence. */
export function evidenceSummary({ gated, reason, files, dropped }: ChangeEvidence): EvidenceSummary {
  const why = reason === null ? {} : { reason };
  return { gated, allowedFileRefs: files.length, allowedEvidenceRefs: evidenceRefs(files), ...why, dropped };
}
