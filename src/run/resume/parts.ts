// What decides a run's steps beside its stored script, and can change while it waits for an answer.
import { UserError } from "../../base/errors.ts";
import { hashJson } from "../../base/hash.ts";
import { parseObject } from "../../base/json.ts";
import type { TypeFinder } from "../../engine/agent/profile.ts";
import type { RunState } from "../../journal/state.ts";
import type { WorkflowTarget } from "../../script/host.ts";
import { loadScript } from "../../script/load.ts";
import type { Script } from "../../script/script.ts";
import { literalTargets, type Parent } from "../plan/children.ts";
import { fileNameOf, selectChild } from "../plan/select.ts";
import type { RunPlan } from "../request.ts";

function unlessBroken<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
}

/** A hash for each nested workflow and agent type that the run has used or that its text names, and for the tiers. */
export function hashParts(
  run: RunState,
  script: Script,
  parent: Parent & Pick<RunPlan, "tiers">,
  types: TypeFinder,
): Record<string, string> {
  const [parts, scripts] = [{ "the tiers of the settings": hashJson(parent.tiers) } as Record<string, string>, [
    script,
  ]];
  const used = [...run.children.keys()].flatMap((id) => parseObject(id) as WorkflowTarget | undefined ?? []);
  for (const target of [...literalTargets(script), ...used]) {
    const found = unlessBroken(() => selectChild(target, parent));
    const child = found && unlessBroken(() => loadScript(found.source, { file: fileNameOf(found), path: found.path }));
    if (child) scripts.push(child);
    if (!("script" in target)) parts[`the workflow ${Object.values(target)[0]}`] = child?.hash ?? "";
  }
  const names = [
    ...scripts.flatMap(({ agentShapes }) => agentShapes.flatMap((shape) => shape.types)),
    ...run.everyStep.flatMap(({ agent }) => agent?.semanticOpts.agentType ?? []),
  ];
  for (const name of new Set(names)) {
    parts[`the agent type ${name}`] = hashJson(scripts.map(({ path }) => unlessBroken(() => types.get(name, path))));
  }
  return parts;
}
