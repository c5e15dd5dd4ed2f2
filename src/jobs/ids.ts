import { readdirSync } from "node:fs";
import { invalidInput } from "../base/errors.ts";
import { unlessMissing } from "../base/files.ts";
import { unlessDamaged } from "../base/stored-file.ts";
import { readRelay } from "../relay/mod.ts";

const MATCHES_NAMED = 5;

/** The names of the jobs in `root`. A name that starts with a dot belongs to a job that is still being created. */
export function jobNamesIn(root: string): string[] {
  const entries = unlessMissing(() => readdirSync(root, { withFileTypes: true })) ?? [];
  return entries.filter((entry) => entry.isDirectory() && !entry.name.startsWith(".")).map(({ name }) => name);
}

/** Whether `typed` is the start of `id`, with or without the word that leads it, such as `job_`. */
export function abbreviates(typed: string, id: string): boolean {
  const start = typed.trim().toLowerCase();
  return start !== "" && (id.startsWith(start) || id.startsWith(start, "job_".length));
}

/** The one id in `matches`. With none, the error ends in `advice`. */
export function onlyMatch(typed: string, matches: string[], advice: string): string {
  if (matches.length === 1) return matches[0]!;
  if (!matches.length) throw invalidInput(`No job matches ${JSON.stringify(typed)}. ${advice}`);
  const some = `${matches.slice(0, MATCHES_NAMED).join(", ")}${matches.length > MATCHES_NAMED ? ", …" : ""}`;
  throw invalidInput(
    `${JSON.stringify(typed)} matches ${matches.length} ${
      matches.at(-1)!.startsWith("run_") ? "ids" : "jobs"
    } (${some}). Give more of the id.`,
  );
}

/** Whether the job in `directory` belongs to this thread. A damaged record belongs to nobody. */
export function isOwnedBy(owner: string | null, directory: string): boolean {
  return unlessDamaged(() => readRelay(directory))?.ownerThreadId === owner;
}
