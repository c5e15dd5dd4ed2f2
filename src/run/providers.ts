// The backends of one launch: that of the user's Codex, and one for each further provider that its agents use.
import type { AgentBackend, ModelChoices } from "../backends/backend.ts";
import { createCodexBackend } from "../backends/codex/backend.ts";
import { findCodex } from "../codex/locate.ts";
import { capabilitiesOf, routeOf, tierOf } from "../engine/agent/profile.ts";
import type { Services } from "../engine/context.ts";
import type { Script } from "../script/script.ts";
import { mayStartAgents } from "./plan/resolve.ts";
import type { RunPlan } from "./request.ts";

/** The run's own model, with the name of a tier replaced by what it stands for. */
export function runModel({ model, tiers }: RunPlan): string | undefined {
  // A custom provider may really serve `claude-*`, so on the command line that is an id.
  const tier = model && !model.startsWith("claude-") ? tierOf(model, tiers) : undefined;
  return tier ? tier.model : model;
}

/** Nothing starts until it is needed, and each starts once. */
export class Providers {
  readonly #backends = new Map<string | undefined, AgentBackend | Promise<AgentBackend>>();
  readonly #prepared = new Map<string | undefined, Promise<string>>();
  /** Also runs the commands of a run whose own backend does not. */
  #codex: ReturnType<typeof createCodexBackend> | undefined;

  /** @param given Takes the place of every provider. */
  constructor(
    private readonly plan: RunPlan,
    private readonly script: Script,
    private readonly signal: AbortSignal,
    private readonly given: AgentBackend | undefined,
  ) {
    this.#backends.set(undefined, given ?? this.#ownCodex(mayStartAgents(script) || script.commands.length > 0));
  }

  /** Checks a provider without spending, and gives the model of its agents that name none. A failure is not kept. */
  prepare(named?: string): Promise<string> {
    const provider = this.given ? undefined : named;
    const prepare = async (): Promise<string> =>
      await (await this.#backend(provider)).prepare(this.#choices(provider), this.signal);
    if (!this.#prepared.has(provider)) {
      this.#prepared.set(provider, prepare());
      this.#prepared.get(provider)!.catch(() => this.#prepared.delete(provider));
    }
    return this.#prepared.get(provider)!;
  }

  /** See `Services`. */
  readonly backendFor: Services["backendFor"] = async (provider) => {
    await this.prepare(provider);
    return this.given ?? await this.#backend(provider);
  };

  /** See `Services`. */
  readonly exec: Services["exec"] = async (...call) =>
    await (this.given?.exec ? this.given : this.#ownCodex(true)).exec!(...call);

  /** Ends all that they started. */
  async close(): Promise<void> {
    const all = new Set([...this.#backends.values(), this.#codex]);
    await Promise.all([...all].map((backend) => Promise.resolve(backend).then((one) => one?.close(), () => {})));
  }

  #ownCodex(isNeeded: boolean): ReturnType<typeof createCodexBackend> {
    const { cwd, command, options: { verbosity } } = this.plan;
    return this.#codex ??= createCodexBackend({ command: isNeeded ? findCodex(command) : "codex", cwd, verbosity });
  }

  #backend(provider: string | undefined): AgentBackend | Promise<AgentBackend> {
    return this.#backends.get(provider) ?? this.#backends.set(provider, this.#create(provider!)).get(provider)!;
  }

  /** Each has an app-server of its own, which holds only its key, and whose reports of limits can only be its own. */
  async #create(provider: string): Promise<AgentBackend> {
    const { cwd, options: { verbosity } } = this.plan;
    const codex = findCodex(this.plan.command);
    if (provider !== "claude") return createCodexBackend({ command: codex, cwd, verbosity, provider });
    return new (await import("../backends/claude/backend.ts")).ClaudeBackend({ codex, cwd });
  }

  #choices(provider: string | undefined): ModelChoices {
    const { plan, plan: { options, tiers }, script } = this;
    const named = script.agentSites.filter((site) =>
      site.provider || !site.mayChooseProvider || !options.agentProviders.length
    )
      .map((site) => routeOf(site, undefined, tiers))
      .flatMap((route) => route.provider === provider && route.model || []);
    return {
      model: provider === "claude" ? undefined : runModel(plan),
      effort: options.reasoningEffort,
      otherModels: [...new Set(named)],
      mcpServers: options.agentMcp,
      capabilities: capabilitiesOf(options),
    };
  }
}
