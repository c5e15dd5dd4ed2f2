import { setMaxListeners } from "node:events";
import process from "node:process";
import { abortable } from "../base/abortable.ts";
import { invalidInput, messageOf, UserError } from "../base/errors.ts";
import { stateRoot } from "../base/homes.ts";
import { tuneNode20 } from "../base/own-process.ts";
import {
  type AgentBackend,
  AgentError,
  type AgentObserver,
  type AgentSession,
  type AgentSpec,
  type ModelChoices,
} from "../engine/backend.ts";
import { mcpProblem, signInProblem, webSearchCaveat } from "./checks.ts";
import { classifyRequestError } from "./failures.ts";
import { listModels, ModelCatalog } from "./models.ts";
import { sandboxFor } from "./permissions.ts";
import { type Places, surveyPlaces } from "./places.ts";
import { projectInstructions } from "./project-docs.ts";
import { CodexServer } from "./server.ts";
import { CodexSession } from "./session.ts";
import { threadSettings } from "./thread-settings.ts";

/** What a Codex backend is made from. */
export interface CodexBackendOptions {
  /** The Codex binary, as `findCodex` gives it. */
  command: string;
  /** The project directory. */
  cwd: string;
  verbosity: string;
  /** Default: this process's environment. */
  env?: NodeJS.ProcessEnv;
  /** The directory of ours that agents may not read. Default: the user's state root. */
  stateRoot?: string;
}

/** What `prepare` learns for the whole run. */
interface Prepared {
  catalog: ModelCatalog;
  runModel: string;
  places: Places;
}

class CodexBackend implements AgentBackend {
  readonly #closed = new AbortController();
  #mcpServers: string[] = [];
  #prepared: Prepared | undefined;
  #latestServer: Promise<CodexServer> | undefined;

  constructor(private readonly options: Required<CodexBackendOptions>) {}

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
      throw invalidInput(`Codex is not ready. ${messageOf(error)}\nCheck that \`codex\` runs and is up to date.`);
    }
  }

  async open(spec: AgentSpec, observer: AgentObserver, signal: AbortSignal): Promise<AgentSession> {
    signal.throwIfAborted();
    try {
      return await abortable(this.#open(spec, observer, signal), signal);
    } catch (error) {
      throw classifyRequestError(error);
    }
  }

  async close(): Promise<void> {
    this.#closed.abort(new AgentError("fatal", "The run has ended."));
    await this.#latestServer?.then((server) => server.stop(), () => {});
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

  async #prepare({ model, effort, otherModels, mcpServers }: ModelChoices): Promise<Prepared> {
    const starting = this.#latestServer ??= this.#startServer();
    const codexHome = starting.then(async ({ identity }) => (await identity).codexHome);
    const [server, places] = await Promise.all([starting, surveyPlaces(this.options, codexHome)]);
    const [{ config }, account, models] = await Promise.all([
      server.userSetup(this.options.cwd),
      server.client.request("account/read", {}),
      listModels(server.client),
    ]);
    const catalog = new ModelCatalog(models, config);
    const runModel = model ?? catalog.defaultModel();
    const problem = [
      signInProblem(account),
      ...[runModel, ...otherModels].map((name) => catalog.modelProblem(name)),
      catalog.effortProblem(runModel, effort),
      mcpProblem(mcpServers, config),
    ].find(Boolean);
    if (problem) throw invalidInput(problem);
    return { catalog, runModel, places };
  }

  async #open(asked: AgentSpec, observer: AgentObserver, signal: AbortSignal): Promise<AgentSession> {
    if (!this.#prepared) throw new Error("An agent was opened before the backend was prepared.");
    const { catalog, runModel, places } = this.#prepared;
    const sandbox = sandboxFor(asked, places);
    const spec = { ...asked, cwd: sandbox.cwd, effort: effortFor(asked, catalog, observer) };
    const server = await this.#server();
    const setup = await server.userSetup(spec.cwd);
    const problem = mcpProblem(spec.capabilities.mcpServers, setup.config);
    if (problem) throw new AgentError("fatal", problem);
    const caveat = spec.capabilities.webSearch && webSearchCaveat(setup.config);
    if (caveat) observer.notice(caveat);
    const instructions = projectInstructions(spec.cwd, setup.config, sandbox.hidden);
    signal.throwIfAborted();
    const settings = threadSettings(spec, { ...setup, ...this.options, sandbox, mark: server.mark });
    const { thread, activePermissionProfile } = await server.client.request("thread/start", settings);
    // A Codex that has no profiles ignores ours, and would give agents whatever the user's own sandbox allows.
    if (activePermissionProfile?.id !== settings.permissions) {
      throw new AgentError("fatal", "This Codex does not apply permission profiles. Update it to 0.177 or later.");
    }
    const isRunModel = spec.model === runModel;
    return new CodexSession(server, thread.id, {
      spec,
      isRunModel,
      projectInstructions: instructions,
      observer,
      signal,
    });
  }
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
export function createCodexBackend(options: CodexBackendOptions): AgentBackend {
  return new CodexBackend({ ...options, env: options.env ?? process.env, stateRoot: options.stateRoot ?? stateRoot() });
}
