import { preview } from "../../base/text.ts";
import { projectDirectory } from "../../run/plan/select.ts";
import { type ListedWorkflow, listWorkflows } from "../../workflows/saved.ts";
import type { Input } from "../command.ts";
import { printAs } from "../output.ts";
import type { PROJECT_FLAGS } from "../table/shared.ts";

function lineOf({ name, source, shadowed, description, whenToUse, error }: ListedWorkflow): string {
  const about = error ? [`does not load: ${error}`] : [description, whenToUse && `Use for: ${whenToUse}`];
  const line = `${name} (${source}${shadowed ? ", shadowed" : ""}) ${about.filter(Boolean).join(". ")}`;
  return `[workflows] ${preview(line, 400)}`;
}

/** `workflows`. */
export function workflowsCommand({ flags }: Input<typeof PROJECT_FLAGS>): number {
  const cwd = projectDirectory(flags.cwd);
  const workflows = listWorkflows(cwd);
  const record = { kind: "ultracode.workflows", version: 1, cwd, count: workflows.length, workflows };
  printAs(flags, record, () => workflows.map(lineOf));
  return 0;
}
