import { preview } from "../../base/text.ts";
import { projectDirectory } from "../../run/project.ts";
import { type ListedWorkflow, listWorkflows } from "../../workflows/saved.ts";
import type { Input } from "../command.ts";
import { printLines, printRecord, wantsPlain } from "../output.ts";
import type { REPORT_FLAGS } from "../table/run.ts";

function lineOf({ name, source, shadowed, description, whenToUse, error }: ListedWorkflow): string {
  const about = error ? [`does not load: ${error}`] : [description, whenToUse && `Use for: ${whenToUse}`];
  return `[workflows] ${
    preview(`${name} (${source}${shadowed ? ", shadowed" : ""}) ${about.filter(Boolean).join(". ")}`, 400)
  }`;
}

/** `workflows`. */
export function main({ flags }: Input<typeof REPORT_FLAGS>): number {
  const cwd = projectDirectory(flags.cwd);
  const workflows = listWorkflows(cwd);
  if (wantsPlain(flags)) printLines(workflows.map(lineOf));
  else printRecord({ kind: "ultracode.workflows", version: 1, cwd, count: workflows.length, workflows });
  return 0;
}
