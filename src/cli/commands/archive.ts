import { counted } from "../../base/text.ts";
import { archiveWorkflowJob } from "../../jobs/workflow/archive.ts";
import type { Input } from "../command.ts";
import { printAs } from "../output.ts";
import type { ARCHIVE_FLAGS } from "../table/jobs.ts";
import { jobOf } from "./shared/job.ts";

/** `archive` */
export async function main(input: Input<typeof ARCHIVE_FLAGS>): Promise<number> {
  const { "out-dir": outDir, "output-path": outputPath } = input.flags;
  const record = await archiveWorkflowJob(await jobOf(input), { outDir, outputPath });
  printAs(input.flags, record, ({ jobId, status, progressEventCount, archivePath }) => [
    `[archive] ${jobId} ${status}, ${counted(progressEventCount, "event")}: ${archivePath}`,
  ]);
  return 0;
}
