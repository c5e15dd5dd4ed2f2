import { abortable } from "../../base/async.ts";
import { invalidInput, messageOf, UserError, WorkflowError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { tuneNode20 } from "../../base/product.ts";
import {
  type AgentBackend,
  AgentError,
  type AgentObserver,
  type AgentSession,
  type AgentSpec,
  type ModelChoices,
  type QuotaWindow,
  READ_ONLY,
} from "../backend.ts";
import { createCodexBackend } from "../codex/backend.ts";
import type { Shell } from "../codex/commands.ts";
import { classifyRequestError } from "../codex/failures.ts";
import { type ClaudeOptions, findClaude, type Installation } from "./launch.ts";
import { systemPrompt } from "./prompts.ts";
import { ClaudeSession } from "./session.ts";
import { notReady, type Survey, surveyClaude } from "./survey.ts";

const NO_SEARCH = "Your Claude Code offers no web search, by its provider or its settings, so Claude agents have none.";

/** What `prepare` learns for the whole run. */
interface Prepared extends Survey {
  installation: Installation;
  runModel: string;
}

/** Runs agents on the user's Claude Code, a process for each. Nothing starts until `prepare`. */
export class ClaudeBackend implements AgentBackend {
  readonly abilities: AgentBackend["abilities"] = { threads: true };
  /** Only for its sandbox, which needs no sign-in. */
  readonly #codex: ReturnType<typeof createCodexBackend>;
  readonly #closed = new AbortController();
  readonly #sessions = new Set<ClaudeSession>();
  readonly #refusedSchemas = new WeakSet<JsonObject>();
  /** Surveys and sandboxes that are being started. */
  readonly #starting = new Set<Promise<unknown>>();
  #prepared: Prepared | undefined;

  constructor(private readonly options: ClaudeOptions) {
    this.#codex = createCodexBackend({ ...options, command: options.codex, verbosity: "medium" });
  }

  async prepare({ model, otherModels, capabilities = READ_ONLY }: ModelChoices, signal: AbortSignal): Promise<string> {
    signal.throwIfAborted();
    // From here on the process mostly forks, which takes longer the more memory it has.
    await tuneNode20("--semi-space-growth-factor=1");
    const { cwd } = this.options;
    const installation = findClaude(this.options);
    const ended = AbortSignal.any([signal, this.#closed.signal]);
    const explained = (explain: (reason: string) => string) => (error: unknown): never => {
      throw ended.aborted || error instanceof UserError ? error : invalidInput(explain(messageOf(error)));
    };
    const [survey] = await Promise.all([
      this.#track(surveyClaude(installation, cwd, ended)).catch(explained(notReady)),
      this.#shell({ cwd, capabilities }, () => {}, ended).then((shell) => shell.close())
        .catch(explained((reason) => `Claude agents run their commands in Codex's sandbox, which failed. ${reason}`)),
    ]);
    const runModel = model ?? survey.models.defaultModel;
    const problem = [runModel, ...otherModels].map((name) => survey.models.modelProblem(name)).find(Boolean);
    if (problem) throw invalidInput(problem);
    this.#prepared = { ...survey, installation, runModel };
    return runModel;
  }

  async open(asked: AgentSpec, observer: AgentObserver, signal: AbortSignal): Promise<AgentSession> {
    if (!this.#prepared) throw new Error("An agent was opened before the backend was prepared.");
    const { installation, runModel } = this.#prepared;
    const { spec, effort } = this.#fitted(asked, observer);
    const shell = await this.#shell(spec, observer.notice, AbortSignal.any([signal, this.#closed.signal])).catch(
      (error) => {
        if (signal.aborted || !(error instanceof UserError)) throw classifyRequestError(error);
        throw new AgentError(error instanceof WorkflowError ? "fatal" : "terminal", error.message);
      },
    );
    try {
      for (const gap of shell.gaps) observer.notice(gap);
      const session: ClaudeSession = new ClaudeSession(signal, {
        ...{ spec, installation, shell, observer, refusedSchemas: this.#refusedSchemas },
        purpose: { cwd: shell.sandbox.cwd, model: spec.model, effort, webSearch: spec.capabilities.webSearch },
        systemPrompt: systemPrompt(spec, shell, observer.notice),
        isRunModel: spec.model === runModel,
        onClosed: () => this.#sessions.delete(session),
      });
      this.#sessions.add(session);
      return session;
    } catch (error) {
      await shell.close();
      throw error;
    }
  }

  /** Claude Code tells of a subscription's windows only with a response. */
  readQuota(): Promise<QuotaWindow[] | undefined> {
    return Promise.resolve(this.#prepared?.hasSubscription ? [] : undefined);
  }

  async close(): Promise<void> {
    this.#closed.abort(new AgentError("fatal", "The run has ended."));
    await Promise.all([...this.#sessions].map((session) => session.close()));
    await Promise.allSettled([this.#codex.close(), ...this.#starting]);
  }

  /** What an agent can really have of what it asks for. Whatever it cannot is said. */
  #fitted(asked: AgentSpec, { notice }: AgentObserver): { spec: AgentSpec; effort: string | undefined } {
    const { models, canSearch } = this.#prepared!;
    const { model, capabilities: { mcpServers, webSearch } } = asked;
    const problem = models.modelProblem(model);
    if (problem) throw new AgentError("terminal", problem);
    // As when a granted server fails to start: the agent would answer all the same.
    if (mcpServers.length) {
      throw new AgentError(
        "fatal",
        `Claude agents cannot use MCP servers, and this one is granted ${mcpServers.join(", ")}. Give its call ` +
          'disallowedTools: ["mcp__*"], or run it on Codex.',
      );
    }
    const effort = models.nearestEffort(model, asked.effort);
    if (effort !== asked.effort) {
      notice(
        `The model ${model} has no reasoning effort "${asked.effort}"; using ${effort ? `"${effort}"` : "its own"}.`,
      );
    }
    if (webSearch && !canSearch) notice(NO_SEARCH);
    return { spec: { ...asked, capabilities: { ...asked.capabilities, webSearch: webSearch && canSearch } }, effort };
  }

  #shell(
    place: Pick<AgentSpec, "cwd" | "worktree" | "openFolders" | "capabilities">,
    notice: (message: string) => void,
    signal: AbortSignal,
  ): Promise<Shell> {
    const opening = this.#codex.commands().then((runner) => runner.open(place, notice));
    return abortable(opening, signal).catch((error) => {
      void this.#track(opening.then((shell) => shell.close(), () => {}));
      throw error;
    });
  }

  #track<T>(work: Promise<T>): Promise<T> {
    this.#starting.add(work);
    return work.finally(() => this.#starting.delete(work));
  }
}
