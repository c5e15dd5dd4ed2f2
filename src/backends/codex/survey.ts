// What a run and `setup` both learn from a server before any spend.
import { afterAwake } from "../../base/async.ts";
import { serverEnvironment } from "../../codex/environment.ts";
import type { AccountStatus, CodexConfig, Requirements } from "../../codex/protocol.ts";
import { Confiner } from "../../confinement/confiner.ts";
import { allowedIn, HAS_PRIVATE_LOOPBACK, type Network } from "../../confinement/network.ts";
import type { Access } from "../../confinement/profile.ts";
import { sweepScratch } from "../../confinement/scratch.ts";
import { MARK_VARIABLE } from "../../confinement/stray-sandboxes.ts";
import type { AgentSpec, Capabilities } from "../backend.ts";
import { forbidsWriting, policyProblem } from "./checks.ts";
import { listModels, ModelCatalog } from "./models.ts";
import { CodexServer, type ServerOptions } from "./server.ts";

/** The user's Codex, as agents will find it. */
export interface Survey {
  config: CodexConfig;
  account: AccountStatus;
  requirements: Requirements | null;
  catalog: ModelCatalog;
  confiner: Confiner;
  /** Why agents that may do this much in the project's own directory cannot run there. */
  confinementProblem(capabilities: Capabilities): Promise<string | undefined>;
}

/** Some of the answers need the network, and Codex waits long for one that never comes. */
const DEADLINE_MS = 20_000;

/** What an agent with these capabilities asks of its sandbox. */
export function accessFor(
  { cwd, worktree, openFolders, capabilities }: Pick<AgentSpec, "cwd" | "worktree" | "openFolders" | "capabilities">,
  requirements: Requirements | null,
): Access {
  const { write, network, hosts, read } = capabilities;
  const lacksScratch = forbidsWriting(requirements);
  const confined = hosts || (HAS_PRIVATE_LOOPBACK && !lacksScratch) ? { hosts: hosts ?? [] } : "closed";
  return {
    cwd,
    worktree,
    openFolders,
    read,
    lacksScratch,
    canWrite: write !== "none",
    network: network ? "open" : confined,
  };
}

/** Why `server` cannot give a thread with this `config` that network and no more. */
export async function networkProblemOn(
  server: Pick<CodexServer, "proxyProblem">,
  network: Network,
  { config, requirements }: Pick<Survey, "config" | "requirements">,
): Promise<string | undefined> {
  if (typeof network === "string") return undefined;
  const { domains, unixSockets, dangerouslyAllowAllUnixSockets } = requirements?.network ?? {};
  const own = config.features?.network_proxy;
  const isWidened = dangerouslyAllowAllUnixSockets || allowedIn({ ...domains, ...unixSockets }).length > 0;
  if (isWidened) return "your managed policy opens its proxy to other hosts";
  // Any other rule of the user's is taken back, but Codex refuses a denial of this one.
  if (typeof own === "object" && allowedIn(own.domains).includes("*")) {
    return "your config opens its proxy to all hosts";
  }
  return await server.proxyProblem();
}

/** Why a list of hosts cannot be granted, given a problem with the proxy. */
export function hostsRefusal(problem: string): string {
  return `Codex cannot keep agents to the hosts of --agent-network (${problem}). Pass it as disabled, or as enabled.`;
}

/** What is said when commands must do without the proxy. */
export function noLoopbackNotice(problem: string): string {
  return `Codex cannot give agents a private loopback (${problem}). Their commands get no sockets at all, so test ` +
    "servers and some child processes will fail.";
}

/** What gives sandboxes under this server's Codex. */
export async function confinerFor(server: CodexServer, { command, cwd, env }: ServerOptions): Promise<Confiner> {
  const [{ codexHome }, { config }] = await Promise.all([server.identity, server.userSetup(cwd)]);
  // A wrapper around Codex may have chosen another home.
  const own = { ...serverEnvironment(env, []), CODEX_HOME: codexHome, [MARK_VARIABLE]: server.mark };
  return new Confiner(cwd, { command, env: own }, [config.sqlite_home ?? [], config.log_dir ?? []].flat());
}

/** Asks the server. The sandbox for `likely` is tried meanwhile, since that takes as long. */
export async function surveyCodex(server: CodexServer, options: ServerOptions, likely: Capabilities): Promise<Survey> {
  const { client } = server;
  const { cwd, env } = options;
  const [confiner, { config }] = await Promise.all([confinerFor(server, options), server.userSetup(cwd)]);
  const sandboxProblem = (capabilities: Capabilities, policy: Requirements | null): Promise<string | undefined> =>
    confiner.within(accessFor({ cwd, capabilities }, policy), (confinement) => confiner.problemWith(confinement));
  const hostsProblem = async ({ hosts }: Capabilities): Promise<string | undefined> => {
    const problem = hosts && await networkProblemOn(server, { hosts }, { config, requirements });
    return problem && hostsRefusal(problem);
  };

  const cancelDeadline = afterAwake(
    DEADLINE_MS,
    () => client.end(`Codex did not answer within ${DEADLINE_MS / 1000} s.`),
  );
  const [account, models, { requirements }] = await Promise.all([
    client.request("account/read", {}),
    listModels(client),
    client.request("configRequirements/read", undefined),
    sandboxProblem(likely, null),
    HAS_PRIVATE_LOOPBACK && !likely.network && server.proxyProblem(),
    sweepScratch(env),
  ]).finally(cancelDeadline);
  return {
    config,
    account,
    requirements,
    catalog: new ModelCatalog(models, config),
    confiner,
    confinementProblem: async (capabilities) =>
      policyProblem(requirements, capabilities) ?? await sandboxProblem(capabilities, requirements) ??
        await hostsProblem(capabilities),
  };
}
