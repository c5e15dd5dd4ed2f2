import { invalidInput, UserError } from "../../base/errors.ts";
import { isObject, type Json } from "../../base/json.ts";
import type { WorkflowSource } from "../../journal/terms.ts";
import type { WorkflowTarget } from "../../script/host.ts";
import { loadScript } from "../../script/load.ts";
import type { Script } from "../../script/script.ts";
import type { RunOptions } from "../../settings/types.ts";
import { missingGrant } from "../../workflows/launch-check.ts";
import type { FoundScript } from "../../workflows/saved.ts";
import { isSavedSource, type ReviewedScript, reviewUnattended } from "./permission.ts";
import { fileNameOf, loadFound, selectChild } from "./select.ts";

/** The run that a nested workflow belongs to. */
export interface Parent {
  cwd: string;
  workflowSource: WorkflowSource;
  options: RunOptions;
}

function reviewed(script: Script, { workflowSource }: FoundScript, parent: Parent): ReviewedScript {
  // The approval of a saved parent covers its own text, not that of a file which it points at.
  const isSaved = isSavedSource(workflowSource === "script_path" ? parent.workflowSource : workflowSource);
  return { script, workflowSource, isSaved };
}

function literalTarget(target: Json | undefined): WorkflowTarget | undefined {
  if (typeof target === "string") return { name: target };
  const kind = isObject(target) && ["name", "scriptPath", "script"].find((key) => typeof target[key] === "string");
  return kind ? { [kind]: target[kind] } as WorkflowTarget : undefined;
}

/** The nested workflows that a script names in its text. One that does not load is left for the script to catch. */
export function literalChildren({ workflowSites }: Script, parent: Parent): ReviewedScript[] {
  const children = new Map<string, ReviewedScript>();
  for (const target of workflowSites.flatMap((site) => literalTarget(site.target) ?? [])) {
    try {
      const found = selectChild(target, parent.cwd, parent.options.refPolicy);
      const script = loadScript(found.source, { file: fileNameOf(found) });
      children.set(script.hash, reviewed(script, found, parent));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
    }
  }
  return [...children.values()];
}

/** Loads a nested workflow as the script asks for it, if it may run. */
export function loadChild(target: WorkflowTarget, args: Json | undefined, parent: Parent): Script {
  const found = selectChild(target, parent.cwd, parent.options.refPolicy);
  const script = loadFound(found, args);
  const [lack] = missingGrant(found.builtin, parent.options);
  if (lack) throw invalidInput(lack);
  reviewUnattended(reviewed(script, found, parent), parent.options);
  return script;
}
