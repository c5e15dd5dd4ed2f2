import { UserError } from "../base/errors.ts";
import { agentTypeFor } from "../engine/profile.ts";
import type { Position, Script } from "../script/script.ts";
import type { RunOptions } from "../settings/types.ts";
import { agentTypesFor } from "./agent-types.ts";
import { grantsOf } from "./grants.ts";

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
  if (isolated) await check(isolated, async () => (await import("../workspace/worktree.ts")).checkWorktreeSupport(cwd));
  return obstacles;
}
