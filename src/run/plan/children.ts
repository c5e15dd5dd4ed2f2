import { invalidInput, UserError } from "../../base/errors.ts";
import { isObject, type Json } from "../../base/json.ts";
import type { WorkflowTarget } from "../../script/host.ts";
import { loadScript } from "../../script/load.ts";
import type { Script } from "../../script/script.ts";
import { missingGrant } from "../../workflows/launch-check.ts";
import type { FoundScript } from "../../workflows/saved.ts";
import type { RunPlan } from "../request.ts";
import { needsOf, optionFor, UnmetNeeds } from "./needs.ts";
import { isSavedSource, type ReviewedScript, reviewUnattended } from "./permission.ts";
import type { Resolved } from "./resolve.ts";
import { fileNameOf, loadFound, selectChild } from "./select.ts";

/** The run that a nested workflow belongs to. */
export type Parent = Pick<RunPlan, "cwd" | "workflowSource" | "workflowSourcePath" | "options">;

function reviewed(script: Script, { workflowSource, hides }: FoundScript, parent: Parent): ReviewedScript {
  // The approval of a saved parent covers its own text, not that of a file which it points at.
  const isSaved = isSavedSource(workflowSource === "script_path" ? parent.workflowSource : workflowSource);
  return { script, workflowSource, isSaved, hides };
}

function literalTarget(target: Json | undefined): WorkflowTarget | undefined {
  if (typeof target === "string") return { name: target };
  const kind = isObject(target) && ["name", "scriptPath", "script"].find((key) => typeof target[key] === "string");
  return kind ? { [kind]: target[kind] } as WorkflowTarget : undefined;
}

/** What a script's text asks `workflow()` to run. */
export function literalTargets({ workflowSites }: Script): WorkflowTarget[] {
  return workflowSites.flatMap((site) => literalTarget(site.target) ?? []);
}

/** The nested workflows that a script names in its text. One that does not load is left for the script to catch. */
export function literalChildren(
  caller: Script,
  parent: Parent,
): { children: ReviewedScript[]; faults: string[] } {
  const children = new Map<string, ReviewedScript>();
  const faults: string[] = [];
  for (const target of literalTargets(caller)) {
    try {
      const found = selectChild(target, parent);
      const script = loadScript(found.source, { file: fileNameOf(found), path: found.path });
      children.set(script.hash, reviewed(script, found, parent));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      faults.push(`A call of workflow() will throw: ${error.message}`);
    }
  }
  return { children: [...children.values()], faults };
}

/** Loads a nested workflow as the script asks for it, if it may run. */
export function loadChild(
  target: WorkflowTarget,
  args: Json | undefined,
  parent: Parent & Pick<Resolved, "types" | "declined"> & Pick<RunPlan, "tiers">,
): Script {
  const found = selectChild(target, parent);
  const script = loadFound(found, args);
  const [lack] = missingGrant(found.builtin, parent.options);
  if (lack) throw invalidInput(lack);
  const isDeclined = (need: string): boolean =>
    parent.declined.includes(optionFor(need)) || parent.declined.includes(need);
  const unmet = needsOf(script, { ...parent, isDeclined }).filter(({ status }) => status === "unmet");
  if (unmet.length) throw new UnmetNeeds(script.meta.name, unmet, parent.options);
  reviewUnattended(reviewed(script, found, parent), parent.options);
  return script;
}
