import { counted } from "../../base/text.ts";
import { listRuns } from "../../jobs/runs.ts";
import type { Input } from "../command.ts";
import { printAs } from "../output.ts";
import type { RUNS_FLAGS } from "../table/run.ts";
import { runLines } from "./shared/run-lines.ts";

/** `runs` */
export function main({ flags }: Input<typeof RUNS_FLAGS>): number {
  printAs(flags, listRuns(flags.cwd ?? ".", flags.all), ({ count, cwd, runs, invalidRuns }) => [
    `[runs] ${counted(count, "run")} in ${flags.all ? "all projects" : cwd}`,
    ...runs.flatMap((run) => runLines(run, flags.all)),
    ...invalidRuns.map(({ runId, error }) => `[runs] ${runId} is invalid: ${error}`),
  ]);
  return 0;
}
