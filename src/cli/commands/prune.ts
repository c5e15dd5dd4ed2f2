import { invalidInput } from "../../base/errors.ts";
import { counted, preview } from "../../base/text.ts";
import { prune, type PruneRecord, type Stored } from "../../jobs/prune.ts";
import type { Input } from "../command.ts";
import { printAs } from "../output.ts";
import type { PRUNE_FLAGS } from "../table/jobs.ts";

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
export async function main({ flags }: Input<typeof PRUNE_FLAGS>): Promise<number> {
  const olderThanMs = flags["older-than"];
  if (olderThanMs === undefined) throw invalidInput("prune needs an age, as in: prune --older-than 30d --dry-run");
  printAs(flags, await prune(olderThanMs, flags["dry-run"]), pruneLines);
  return 0;
}
