import { invalidInput } from "../../base/errors.ts";
import { counted, preview } from "../../base/text.ts";
import { prune, type PruneRecord, type Stored } from "../../jobs/prune.ts";
import { archiveLaunch } from "../../jobs/workflow/archive.ts";
import { findAttempt } from "../../jobs/workflow/find.ts";
import { verifyRun } from "../../journal/verify.ts";
import type { Input } from "../command.ts";
import { printAs } from "../output.ts";
import type { ARCHIVE_FLAGS, PRUNE_FLAGS } from "../table/jobs.ts";
import type { STORED_RUN_FLAGS } from "../table/shared.ts";
import { launchNamed } from "./job-input.ts";

/** `archive` */
export async function archiveCommand(input: Input<typeof ARCHIVE_FLAGS>): Promise<number> {
  const { "out-dir": outDir, "output-path": outputPath } = input.flags;
  const record = await archiveLaunch(await launchNamed(input), { outDir, outputPath });
  printAs(input.flags, record, ({ jobId, status, progressEventCount, archivePath }) => [
    `[archive] ${jobId ?? "The run is"} ${status}, ${counted(progressEventCount, "event")}: ${archivePath}`,
  ]);
  return 0;
}

function pruneLines({ dryRun, cutoff, removed, kept }: PruneRecord): string[] {
  const verb = dryRun ? "Would remove" : "Removed";
  const named = ({ type, id, name, cwd }: Stored): string =>
    `${type.replace("_", " ")} ${id}${name === null ? "" : ` (${preview(name, 60)}, in ${cwd})`}`;
  return [
    ...removed.map((stored) => `[prune] ${verb} ${named(stored)}`),
    ...kept.map((stored) => `[prune] Kept ${named(stored)}: ${stored.reason}`),
    `[prune] ${verb} ${counted(removed.length, "item")} last changed before ${cutoff}`,
  ];
}

/** `prune` */
export async function pruneCommand({ flags }: Input<typeof PRUNE_FLAGS>): Promise<number> {
  const olderThanMs = flags["older-than"];
  if (olderThanMs === undefined) throw invalidInput("prune needs an age, as in: prune --older-than 30d --dry-run");
  printAs(flags, await prune(olderThanMs, flags["dry-run"]), pruneLines);
  return 0;
}

/** `verify`. */
export async function verifyCommand({ flags, operands: [run] }: Input<typeof STORED_RUN_FLAGS>): Promise<number> {
  const record = verifyRun(await findAttempt(run!));
  const { runId, damage, entryCount, valueCount, endState } = record;
  const verdict = damage
    ? `is damaged at journal line ${damage.line}: ${damage.file}: ${damage.problem}`
    : `is intact (${endState}; entries: ${entryCount}, stored values: ${valueCount})`;
  printAs(flags, record, () => [`[verify] ${runId} ${verdict}`]);
  return damage ? 1 : 0;
}
