// What a run and `setup` both learn from a server before any spend.
import { afterAwake } from "../../base/async.ts";
import { serverEnvironment } from "../../codex/environment.ts";
import type { AccountStatus, CodexConfig } from "../../codex/protocol.ts";
import { Confiner } from "../../confinement/confiner.ts";
import type { Access } from "../../confinement/profile.ts";
import { MARK_VARIABLE } from "../../confinement/stray-sandboxes.ts";
import type { AgentSpec, Capabilities } from "../backend.ts";
import { policyProblem } from "./checks.ts";
import { listModels, ModelCatalog } from "./models.ts";
import { CodexServer, type ServerOptions } from "./server.ts";

/** The user's Codex, as agents will find it. */
export interface Survey {
  config: CodexConfig;
  account: AccountStatus;
  catalog: ModelCatalog;
  confiner: Confiner;
  /** Why agents that may do this much in the project's own directory cannot run there. */
  confinementProblem(capabilities: Capabilities): Promise<string | undefined>;
}

/** Some of the answers need the network, and Codex waits long for one that never comes. */
const DEADLINE_MS = 20_000;

/** What an agent with these capabilities asks of its sandbox. */
export function accessFor(
  { cwd, worktree, capabilities }: Pick<AgentSpec, "cwd" | "worktree" | "capabilities">,
): Access {
  return { cwd, worktree, canWrite: capabilities.write !== "none", network: capabilities.network };
}

/** Asks the server. The sandbox for `likely` is tried meanwhile, since that takes as long. */
export async function surveyCodex(server: CodexServer, options: ServerOptions, likely: Capabilities): Promise<Survey> {
  const { client } = server;
  const { command, cwd } = options;
  const [{ codexHome }, { config }] = await Promise.all([server.identity, server.userSetup(cwd)]);
  // A wrapper around Codex may have chosen another home.
  const env = { ...serverEnvironment(options.env, []), CODEX_HOME: codexHome, [MARK_VARIABLE]: server.mark };
  const confiner = new Confiner(cwd, { command, env }, [config.sqlite_home ?? [], config.log_dir ?? []].flat());
  const sandboxProblem = async (capabilities: Capabilities): Promise<string | undefined> =>
    confiner.problemWith(await confiner.confine(accessFor({ cwd, capabilities })));

  const cancelDeadline = afterAwake(
    DEADLINE_MS,
    () => client.end(`Codex did not answer within ${DEADLINE_MS / 1000} s.`),
  );
  const [account, models, { requirements }] = await Promise.all([
    client.request("account/read", {}),
    listModels(client),
    client.request("configRequirements/read", undefined),
    sandboxProblem(likely),
  ]).finally(cancelDeadline);
  return {
    config,
    account,
    catalog: new ModelCatalog(models, config),
    confiner,
    confinementProblem: async (capabilities) =>
      policyProblem(requirements, capabilities) ?? await sandboxProblem(capabilities),
  };
}
