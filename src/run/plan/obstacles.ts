import { UserError } from "../../base/errors.ts";
import { agentTypeFor } from "../../engine/profile.ts";
import type { Position, Script } from "../../script/script.ts";
import { grantsOf } from "../../settings/grants.ts";
import type { RunOptions } from "../../settings/types.ts";
import type { AgentTypes } from "../../workflows/agent-types.ts";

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
  const setup = typed[0] && { grants: grantsOf(options), agentTypes: (await agentTypesFor(cwd, options)).types };
  for (const site of typed) await check(site, () => agentTypeFor(site.agentType!, script.dialect, setup!));
  const isolated = script.agentSites.find(({ isolation }) => isolation === "worktree");
  if (isolated) {
    await check(isolated, async () => (await import("../../workspace/worktree/worktree.ts")).checkWorktreeSupport(cwd));
  }
  return obstacles;
}
