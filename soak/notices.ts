import type { Scene } from "./scene.ts";

/** The hidden policy that comes with a notice, and names its jobs again. */
const POLICY = "This prompt is an automatic notice";

/** Counts how often the owner's model was told of each job's end, by a notice or by a hook. */
export function checkNotices({ jobs, tally }: Scene, messages: { text: string }[]): void {
  const announcements = messages.filter(({ text }) => !text.startsWith(POLICY));
  for (const { id, needsNotice } of jobs) {
    const told = announcements.filter(({ text }) => text.includes(`\`${id}\` finished`));
    if (told.length > 1) tally.fault("notices doubled", `${id}: ${JSON.stringify(told)}`);
    if (!told.length && needsNotice) tally.fault("notices missed", id);
    for (const { text } of told) tally.did(`jobs announced by ${text.startsWith("CPJ") ? "a notice" : "a hook"}`);
  }
}
