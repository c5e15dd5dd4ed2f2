import { realpathSync } from "node:fs";
import type { JsonObject } from "../../base/json.ts";
import { findHidden } from "../../confinement/hidden.ts";
import { quotePath } from "../../git/patch-stream.ts";
import { findRepository, fromCwd, type NoRepository, type Repository } from "../../git/repository.ts";
import { readGitStatus } from "../../git/status.ts";
import type { ChangedFile } from "../evidence/changed-files.ts";
import type { EvidenceScope } from "../evidence/drop-rules.ts";
import { readAnyChange } from "../evidence/evidence.ts";
import { diffRef, toEvidence } from "../evidence/record.ts";
import { renderEvidence } from "./evidence.ts";
import { renderFiles } from "./files.ts";
import { readContextOptions } from "./options.ts";
import { list, section } from "./text.ts";

// More diff is kept than can be shown, so that the choice among files is made knowing their sizes.
const MAX_HELD_DIFF_BYTES = 16 * 1024 * 1024;

async function renderStatus(source: Repository | NoRepository): Promise<string> {
  if ("problem" in source) return `(unavailable: ${source.problem})`;
  const entries = await readGitStatus(source);
  return entries.length
    ? list(entries.map(({ code, path }) => `${code} ${quotePath(fromCwd(source, path))}`))
    : "(clean)";
}

function cutRefs(changed: [path: string, file: ChangedFile][]): Set<string> {
  return new Set(
    changed.flatMap(([path, { steps }]) => steps.filter((s) => s.isCut).map((s) => diffRef(s.kind, path))),
  );
}

/** The text of a script's `workspaceContext(options)`. Rejects with `workflow_input_invalid` for bad options. */
export async function workspaceContext(run: { cwd: string; scope: EvidenceScope }, given: JsonObject): Promise<string> {
  const options = readContextOptions(given);
  const { includeDiff, diffBaseRef, maxDiffBytes } = options;
  const [cwd, scope] = [realpathSync.native(run.cwd), run.scope];
  const source = await findRepository(cwd);
  const repository = "problem" in source ? undefined : source;
  const boundary = repository?.directory ?? cwd;
  const hidden = await findHidden(boundary);
  // Read even with no diff to show: only the change reveals a secret that was renamed.
  const limits = { maxStepBytes: maxDiffBytes, maxTotalBytes: includeDiff ? MAX_HELD_DIFF_BYTES : 0 };
  const [files, status] = await Promise.all([
    readAnyChange(source, { scope, diffBaseRef, hidden, ...limits }),
    renderStatus(source),
  ]);
  const changed = repository ? files.map((file): [string, ChangedFile] => [fromCwd(repository, file.path), file]) : [];

  const [header, ...evidenceSections] = includeDiff
    ? renderEvidence({
      evidence: toEvidence(source, files, diffBaseRef),
      cutRefs: cutRefs(changed),
      scope,
      maxDiffBytes,
    })
    : [];
  const project = {
    cwd,
    scope,
    boundary,
    hidden,
    isRepository: repository !== undefined,
    changed: new Map(changed.map(([path, { rule }]) => [path, rule])),
  };
  return [
    section("## Workspace Context", `Root: ${cwd}${header === undefined ? "" : `\n${header}`}`),
    ...evidenceSections,
    section("### Git Status", status),
    section("### Included Files", await renderFiles(project, options)),
  ].join("\n\n") + "\n";
}
