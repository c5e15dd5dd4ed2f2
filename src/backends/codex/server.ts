import { availableParallelism } from "node:os";
import { dirname } from "node:path";
import { setImmediate } from "node:timers";
import { Slots } from "../../base/async.ts";
import { isObject } from "../../base/json.ts";
import { LEAN_ARGUMENTS, spawnAppServer } from "../../codex/child.ts";
import type { AppServerClient, Notification } from "../../codex/client.ts";
import { serverEnvironment, variablesNamedBy } from "../../codex/environment.ts";
import type { CodexConfig, ThreadNotification } from "../../codex/protocol.ts";
import { SANDBOX_SETTINGS, settingArguments } from "../../confinement/command.ts";
import { networkProblem, networkTable } from "../../confinement/network.ts";
import { PROFILE_NAME } from "../../confinement/profile.ts";
import { killStraySandboxes, newMark } from "../../confinement/stray-sandboxes.ts";
import { holdsRepository } from "../../git/project.ts";
import { BLOCKED_REPLY } from "../blocked.ts";
import { type Identity, identityOf, refuseOldCodex } from "./checks.ts";
import { firstRetryIn, type LoggedRetry, RETRY_LOGGING } from "./retry-log.ts";

const UNWANTED_NOTIFICATIONS = [
  "thread/started",
  "thread/status/changed",
  "thread/settings/updated",
  "turn/diff/updated",
  "item/commandExecution/outputDelta",
];

/** Codex reads its files anew for each thread, so what we turn off by name must follow the user's edits. */
const SETUP_LIFETIME_MS = 2000;

/** A healthy Codex answers its first requests at once. Later ones may queue behind many agents. */
const START_TIMEOUT_MS = 10_000;
const REQUEST_TIMEOUT_MS = 120_000;

/** `command/exec` takes only a profile that the server started with. A thread's own is laid over this one. */
const PROOF_SETTINGS = {
  ...SANDBOX_SETTINGS,
  "features.network_proxy.enabled": true,
  "default_permissions": ":read-only",
  [`permissions.${PROFILE_NAME}`]: { filesystem: { ":root": "read" }, network: networkTable({ hosts: [] }) },
};

/** Where and how to start Codex. */
export interface ServerOptions {
  command: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
  provider?: string;
}

/** What the user has set up for one directory. */
export interface UserSetup {
  config: CodexConfig;
  skillNames: string[];
}

/** An app-server that runs agents. */
export class CodexServer {
  readonly client: AppServerClient;
  /** Starting a turn runs a short-lived sandbox. More of those than there are cores only adds memory. */
  readonly turnStarts: Slots = new Slots(availableParallelism() + 1);
  readonly mark: string = newMark();
  /** By the id of a turn, who hears of the retries that only the log tells of. */
  readonly loggedRetries = new Map<string, (retry: LoggedRetry) => void>();
  readonly #exited: Promise<void>;
  readonly #threads = new Map<unknown, (notification: ThreadNotification) => void>();
  readonly #setups = new Map<string, Promise<UserSetup>>();
  readonly identity: Promise<Identity>;
  #proxyProblem: Promise<string | undefined> | undefined;

  private constructor(options: ServerOptions) {
    const onNotification = (notification: Notification): void => {
      const { method, params } = notification;
      const listener = method === "account/rateLimits/updated"
        ? this.#threads.values().next().value
        : isObject(params) && this.#threads.get(params.threadId);
      if (listener) listener(notification as ThreadNotification);
    };
    const { client, exited } = spawnAppServer({
      ...options,
      args: [
        ...LEAN_ARGUMENTS,
        ...settingArguments({ ...PROOF_SETTINGS, ...options.provider && { model_provider: options.provider } }),
      ],
      env: { ...RETRY_LOGGING, ...options.env },
      onNotification,
      onLog: (line): void => {
        const retry = firstRetryIn(line);
        if (retry) this.loggedRetries.get(retry.turnId)?.(retry);
      },
      onRequest: (method) =>
        method === "item/tool/call"
          ? { success: true, contentItems: [{ type: "inputText", text: BLOCKED_REPLY }] }
          : undefined,
      timeoutMs: START_TIMEOUT_MS,
    });
    this.client = client;
    this.#exited = exited.then(() => killStraySandboxes(this.mark));
    this.identity = client.initialize(UNWANTED_NOTIFICATIONS).then(identityOf);
    // While Codex starts: a killed run's command must not work beside the agent that carries on from it.
    setImmediate(killStraySandboxes);
  }

  /**
   * Starts a server that holds no provider's credentials but those that the chosen provider and `mcpServers` name.
   * Only Codex can tell which these are, so a configuration that names one costs a second start.
   */
  static async start(options: ServerOptions, mcpServers: string[], signal: AbortSignal): Promise<CodexServer> {
    let needed: string[] = [];
    for (;;) {
      signal.throwIfAborted();
      const env = serverEnvironment(options.env, needed);
      const server = new CodexServer({ ...options, env });
      const stop = (): void => void server.stop();
      signal.addEventListener("abort", stop);
      try {
        refuseOldCodex(await server.identity);
        const { config } = await server.userSetup(options.cwd);
        const provider = config.model_providers?.[config.model_provider ?? ""];
        needed = [provider, ...mcpServers.map((name) => config.mcp_servers?.[name])].flatMap(variablesNamedBy);
        if (needed.every((name) => name in env || !(name in options.env))) {
          server.client.timeoutMs = REQUEST_TIMEOUT_MS;
          return server;
        }
      } catch (error) {
        await server.stop();
        throw error;
      } finally {
        signal.removeEventListener("abort", stop);
      }
      await server.stop();
    }
  }

  /** The configuration and skills that a thread in `cwd` would load. */
  userSetup(cwd: string): Promise<UserSetup> {
    let setup = this.#setups.get(cwd);
    if (!setup) {
      setup = this.#readSetup(cwd);
      this.#setups.set(cwd, setup);
      const forget = (): void => void this.#setups.delete(cwd);
      setup.then(() => setTimeout(forget, SETUP_LIFETIME_MS).unref(), forget);
    }
    return setup;
  }

  async #readSetup(cwd: string): Promise<UserSetup> {
    const [{ config }, { data }] = await Promise.all([
      this.client.request("config/read", { cwd }),
      // An empty `.git` that a sandbox has put in `cwd` for the moment hides the skills above it.
      this.client.request("skills/list", { cwds: holdsRepository(cwd) ? [cwd] : [cwd, dirname(cwd)] }),
    ]);
    return { config, skillNames: [...new Set(data.flatMap(({ skills }) => skills.map(({ name }) => name)))] };
  }

  /** Why this server's proxy cannot be trusted to confine commands, if it cannot. */
  proxyProblem(): Promise<string | undefined> {
    return this.#proxyProblem ??= networkProblem(async (command) => {
      const params = {
        command,
        permissionProfile: PROFILE_NAME,
        env: { BASH_ENV: null, SHLVL: "1" },
        timeoutMs: 60_000,
      };
      const { exitCode, stderr } = await this.client.request("command/exec", params);
      return exitCode ? stderr || `its proof ended with ${exitCode}` : undefined;
    });
  }

  /** Sends a thread's notifications to `listener`, until the returned function is called. */
  watch(threadId: string, listener: (notification: ThreadNotification) => void): () => void {
    this.#threads.set(threadId, listener);
    return () => void this.#threads.delete(threadId);
  }

  /** Ends the server with all its threads and their commands. */
  stop(): Promise<void> {
    this.client.end("The Codex app-server was stopped.");
    return this.#exited;
  }
}
