import { resolve } from "node:path";
import { UserError } from "../../base/errors.ts";
import { listed, shellCommand } from "../../base/text.ts";
import { findHidden } from "../../confinement/hidden.ts";
import { agentTypeFor } from "../../engine/agent/profile.ts";
import { projectRoot } from "../../git/project.ts";
import { loadScript } from "../../script/load.ts";
import type { Position, Script } from "../../script/script.ts";
import type { RunOptions } from "../../settings/types.ts";
import type { AgentTypes } from "../../workflows/agent-types.ts";
import { readScriptFile } from "../../workflows/saved.ts";
import type { RunPlan } from "../request.ts";
import { mayStartAgents } from "./resolve.ts";

/** The project's agent types, if the run may use them. Only then are their parsers loaded. */
export async function agentTypesFor(cwd: string, options: RunOptions): Promise<AgentTypes> {
  if (options.agentTypes === "disabled") return { types: new Map(), warnings: [] };
  return (await import("../../workflows/agent-types.ts")).loadAgentTypes(cwd);
}

/** What in a sound script's text would fail here, under these options, perhaps only after other agents were paid for. */
export async function findObstacles(script: Script, cwd: string, options: RunOptions): Promise<string[]> {
  const obstacles: string[] = [];
  const add = ({ line, column }: Position, problem: string): void => {
    obstacles.push(`${script.file}:${line}:${column}: ${problem}`);
  };
  const check = async (site: Position, action: () => unknown): Promise<void> => {
    try {
      await action();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      add(site, error.message);
    }
  };

  const [nesting] = script.workflowSites;
  if (nesting && options.nestedWorkflows === "disabled") {
    add(nesting, "workflow() needs --nested-workflows enabled.");
  }
  const typed = script.agentSites.filter(({ agentType }) => agentType !== undefined);
  const types = typed[0] && (await agentTypesFor(cwd, options)).types;
  for (const site of typed) await check(site, () => agentTypeFor(site.agentType!, script.dialect, options, types!));
  const isolated = script.agentSites.find(({ isolation }) => isolation === "worktree");
  if (isolated) {
    await check(isolated, async () => (await import("../../workspace/worktree/worktree.ts")).checkWorktreeSupport(cwd));
  }
  return obstacles;
}

function hasBeenEdited(file: string, { source, hash }: Script): boolean {
  try {
    const text = readScriptFile(file);
    return text !== source && loadScript(text, { file }).hash !== hash;
  } catch {
    // Gone, or half edited: either way, not what the user can mean to run.
    return false;
  }
}

/** What may surprise the user about a run that is allowed to start. */
export async function launchNotices(plan: RunPlan, script: Script): Promise<string[]> {
  const { cwd, options, resumeFrom, workflowSourcePath: file } = plan;
  const isolates = script.agentSites.some(({ isolation }) => isolation === "worktree");
  const hidden = mayStartAgents(script) ? await findHidden(projectRoot(cwd)) : undefined;
  const files = hidden?.filesInProject(cwd, options.agentRead.map((path) => resolve(cwd, path))) ?? [];
  return [
    ...hidden?.gaps ?? [],
    files.length > 0 && `Hidden from agents: ${listed(files)}. If they need one, pass --agent-read PATH.`,
    options.refPolicy === "lenient" && "--ref-policy lenient: a review drops findings whose citations do not exist.",
    isolates && options.agentFileWrite === "disabled" &&
    "This script gives agents worktrees, but they cannot write there without --agent-file-write enabled.",
    resumeFrom && file && hasBeenEdited(file, script) &&
    `${file} has changed, and this resume runs its earlier text. To run the new, add ${
      shellCommand(["--script-file", file])
    }.`,
  ].filter((notice): notice is string => Boolean(notice));
}
