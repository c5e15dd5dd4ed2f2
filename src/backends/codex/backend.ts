import { setMaxListeners } from "node:events";
import process from "node:process";
import { abortable } from "../../base/async.ts";
import { invalidInput, messageOf, UserError } from "../../base/errors.ts";
import { real } from "../../base/paths.ts";
import { tuneNode20 } from "../../base/product.ts";
import { Scratch, sweepScratch } from "../../confinement/scratch.ts";
import type { ExecResult } from "../../script/globals.ts";
import {
  type AgentBackend,
  AgentError,
  type AgentObserver,
  type AgentSession,
  type AgentSpec,
  type CommandSpec,
  type ModelChoices,
  type QuotaWindow,
  READ_ONLY,
} from "../backend.ts";
import { projectInstructions } from "../project-docs.ts";
import { mcpProblem, OLDEST_CODEX, providerKeyProblem, signInProblem, webSearchCaveat } from "./checks.ts";
import type { CommandRunner } from "./commands.ts";
import { classifyRequestError } from "./failures.ts";
import { ModelCatalog } from "./models.ts";
import { CodexServer, type ServerOptions } from "./server.ts";
import { type AgentThread, CodexSession, SchemaFallback } from "./session.ts";
import {
  accessFor,
  confinerFor,
  hostsRefusal,
  networkProblemOn,
  noLoopbackNotice,
  type Survey,
  surveyCodex,
} from "./survey.ts";
import { threadSettings } from "./thread-settings.ts";
import { Thread } from "./thread.ts";
import { startOfWorkOn } from "./transcript.ts";
import { windowsOf } from "./usage.ts";

const NO_SCRATCH = "Your managed Codex policy forbids all writing, so agents get no temporary folder and no loopback.";

/** What a Codex backend is made from. */
export interface CodexBackendOptions {
  /** The Codex binary, as `findCodex` gives it. */
  command: string;
  /** The project directory. */
  cwd: string;
  verbosity: string;
  /** One of the user's model providers. Default: the one that their configuration chooses. */
  provider?: string;
  /** Default: this process's environment. */
  env?: NodeJS.ProcessEnv;
}

/** What `prepare` learns for the whole run. */
interface Prepared extends Survey {
  runModel: string;
}

class CodexBackend implements AgentBackend {
  readonly abilities = { threads: true };
  readonly #closed = new AbortController();
  readonly #schemas = new SchemaFallback();
  readonly #scratches = new Set<Scratch>();
  #mcpServers: string[] = [];
  #prepared: Prepared | undefined;
  #commands: Promise<CommandRunner> | undefined;
  #latestServer: Promise<CodexServer> | undefined;

  constructor(private readonly options: CodexBackendOptions & ServerOptions) {}

  async prepare(choices: ModelChoices, signal: AbortSignal): Promise<string> {
    signal.throwIfAborted();
    this.#mcpServers = choices.mcpServers;
    // From here on the process mostly waits, so a larger young heap would cost memory and save no time.
    await tuneNode20("--semi-space-growth-factor=1");
    try {
      this.#prepared = await abortable(this.#prepare(choices), signal);
      return this.#prepared.runModel;
    } catch (error) {
      if (signal.aborted || error instanceof UserError) throw error;
      if (/Model provider `.*` not found/.test(messageOf(error))) {
        throw invalidInput(
          `Your Codex configuration has no model provider ${
            JSON.stringify(this.options.provider)
          }. Add it to config.toml. Claude Code is called claude.`,
        );
      }
      throw invalidInput(
        `Codex is not ready. ${messageOf(error)}\nCheck that \`codex\` runs and is version ${OLDEST_CODEX} or later.`,
      );
    }
  }

  async open(asked: AgentSpec, observer: AgentObserver, signal: AbortSignal): Promise<AgentSession> {
    if (!this.#prepared) throw new Error("An agent was opened before the backend was prepared.");
    const { catalog, runModel, config } = this.#prepared;
    const provider = config.model_provider ?? "openai";
    const spec = { ...asked, ...workOf(provider, asked, observer), effort: effortFor(asked, catalog, observer) };
    const startThread = (signal: AbortSignal): Promise<AgentThread> =>
      abortable(this.#startThread(spec, observer, signal), signal).catch((error) => {
        throw classifyRequestError(error);
      });
    const options = {
      spec,
      provider,
      isRunModel: spec.model === runModel,
      observer,
      schemas: this.#schemas,
      startThread,
    };
    return new CodexSession(await startThread(signal), signal, options);
  }

  async readQuota(): Promise<QuotaWindow[] | undefined> {
    const { account, requiresOpenaiAuth } = this.#prepared!.account;
    if (!requiresOpenaiAuth || account?.type !== "chatgpt") return undefined;
    // Each response reports the windows too.
    return await this.#server().then(({ client }) => client.request("account/rateLimits/read", undefined))
      .then(({ rateLimits }) => windowsOf(rateLimits), () => []);
  }

  async exec(spec: CommandSpec, signal: AbortSignal, notice: (message: string) => void): Promise<ExecResult> {
    return (await abortable(this.commands(), signal)).run(spec, signal, notice);
  }

  /** What runs commands in Codex's sandbox, also for another backend. */
  commands(): Promise<CommandRunner> {
    return this.#commands ??= this.#commandRunner().catch((error) => {
      this.#commands = undefined;
      throw error;
    });
  }

  /** Commands need no model, and so no sign-in. */
  async #commandRunner(): Promise<CommandRunner> {
    const [{ CommandRunner }, server] = await Promise.all([import("./commands.ts"), this.#server()]);
    const [confiner, { requirements }] = await Promise.all([
      this.#prepared?.confiner ?? confinerFor(server, this.options),
      this.#prepared ?? server.client.request("configRequirements/read", undefined),
      sweepScratch(this.options.env),
    ]);
    return new CommandRunner(confiner, requirements, () => this.#server());
  }

  async close(): Promise<void> {
    this.#closed.abort(new AgentError("fatal", "The run has ended."));
    await this.#latestServer?.then((server) => server.stop(), () => {});
    await Promise.all([...this.#scratches].map((scratch) => scratch.remove()));
  }

  /** The running server. One that has died is replaced, once for all who ask. */
  async #server(): Promise<CodexServer> {
    const latest = this.#latestServer;
    const server = await latest?.catch(() => undefined);
    if (server && !server.client.ended.aborted) return server;
    await server?.stop();
    if (this.#latestServer === latest) this.#latestServer = this.#startServer();
    return this.#latestServer!;
  }

  async #startServer(): Promise<CodexServer> {
    const server = await CodexServer.start(this.options, this.#mcpServers, this.#closed.signal);
    // Every running turn listens for the server's end.
    setMaxListeners(0, server.client.ended);
    return server;
  }

  async #prepare(
    { model, effort, otherModels, mcpServers, capabilities = READ_ONLY }: ModelChoices,
  ): Promise<Prepared> {
    const survey = await surveyCodex(await this.#server(), this.options, capabilities);
    const { account, catalog, config } = survey;
    const runModel = model ?? catalog.defaultModel();
    const problem = [
      signInProblem(account),
      this.options.provider &&
      providerKeyProblem(config, this.options.env, (await (await this.#server()).identity).codexHome),
      ...[runModel, ...otherModels].map((name) => catalog.modelProblem(name)),
      catalog.effortProblem(runModel, effort),
      mcpProblem(mcpServers, config),
    ].find(Boolean) ?? await survey.confinementProblem(capabilities);
    if (problem) throw invalidInput(problem);
    return { ...survey, runModel };
  }

  async #startThread(spec: AgentSpec, observer: AgentObserver, signal: AbortSignal): Promise<AgentThread> {
    signal.throwIfAborted();
    const { confiner, requirements } = this.#prepared!;
    const access = accessFor(spec, requirements);
    const server = await this.#server();
    const setup = await server.userSetup(real(spec.cwd));
    const proxyProblem = await networkProblemOn(server, access.network, { ...setup, requirements });
    server.client.ended.throwIfAborted();
    if (proxyProblem && spec.capabilities.hosts) throw new AgentError("fatal", hostsRefusal(proxyProblem));
    if (access.lacksScratch) observer.notice(NO_SCRATCH);
    if (proxyProblem) observer.notice(noLoopbackNotice(proxyProblem));
    const confining = confiner.confine(proxyProblem ? { ...access, network: "closed" } : access);
    const { confinement: sandbox, scratch, gaps } = await confining.catch((error) => {
      throw error instanceof UserError ? new AgentError("terminal", error.message) : error;
    });
    this.#scratches.add(scratch);
    const removeScratch = (): Promise<void> => scratch.remove().then(() => void this.#scratches.delete(scratch));
    try {
      const problem = mcpProblem(spec.capabilities.mcpServers, setup.config) ?? await confiner.problemWith(sandbox);
      if (problem) throw new AgentError("fatal", problem);
      const caveat = spec.capabilities.webSearch && webSearchCaveat(setup.config);
      for (const message of [...gaps, ...caveat ? [caveat] : []]) observer.notice(message);
      const instructions = projectInstructions(sandbox, setup.config, observer.notice);
      signal.throwIfAborted();
      const context = { ...setup, ...this.options, sandbox, mark: server.mark };
      const started = await server.client.request(
        "thread/start",
        threadSettings({ ...spec, cwd: sandbox.cwd }, context),
      );
      const thread = new Thread(server, started.thread.id);
      if (signal.aborted) thread.release();
      signal.throwIfAborted();
      const sandboxProblem = (): Promise<string | undefined> =>
        confiner.within({ ...access, network: "closed" }, (fresh) => confiner.problemWith(fresh, { again: true }));
      return { thread, sandbox, removeScratch, projectInstructions: instructions, sandboxProblem };
    } catch (error) {
      await removeScratch();
      throw error;
    }
  }
}

/** What an agent may inherit. The user can choose another provider between attempts, which must not get the last one's. */
function workOf(
  provider: string,
  { history = [], transcript }: AgentSpec,
  { notice }: AgentObserver,
): Pick<AgentSpec, "history" | "transcript"> {
  const start = startOfWorkOn(provider, [...history, ...transcript]);
  if (start) notice(`Work that another provider began is not sent to ${provider}, so some agents start afresh.`);
  return { history: history.slice(start), transcript: transcript.slice(Math.max(0, start - history.length)) };
}

/** The effort that the agent's model will get. Throws an `AgentError` if there is no such model. */
function effortFor(spec: AgentSpec, catalog: ModelCatalog, observer: AgentObserver): string {
  const problem = catalog.modelProblem(spec.model);
  if (problem) throw new AgentError("terminal", problem);
  const effort = catalog.nearestEffort(spec.model, spec.effort);
  if (effort !== spec.effort) {
    observer.notice(`The model ${spec.model} has no reasoning effort "${spec.effort}"; using "${effort}".`);
  }
  return effort;
}

/** Runs agents on the user's Codex, one app-server at a time. Nothing starts until `prepare`. */
export function createCodexBackend(
  options: CodexBackendOptions,
): AgentBackend & Pick<CodexBackend, "exec" | "commands"> {
  return new CodexBackend({ ...options, env: options.env ?? process.env });
}
