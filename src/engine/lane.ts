import { type BackendAbilities, DEFAULT_ABILITIES } from "../backends/backend.ts";
import type { Json } from "../base/json.ts";
import type { AnswerContract } from "../schema/contract.ts";
import type { RunOptions } from "../settings/types.ts";
import type { AgentRunner, Context } from "./context.ts";
import { Quota } from "./quota.ts";
import { Scheduler } from "./scheduler.ts";
import { Throttle } from "./throttle.ts";

const AUTO_CONCURRENCY = 16;

/** How many agents may run at once. It may be `Infinity`. */
export function slotsFor({ agentConcurrency }: RunOptions): number {
  if (agentConcurrency === "auto") return AUTO_CONCURRENCY;
  return agentConcurrency === "unbounded" ? Infinity : agentConcurrency;
}

/** One provider, with what is its own and not the run's: its queue, its limits and the form of its schemas. */
export class Lane {
  readonly scheduler: Scheduler;
  readonly throttle: Throttle;
  readonly quota: Quota;
  #backend: AgentRunner | undefined;

  constructor(
    private readonly context: Context,
    /** Undefined for the run's own. */
    readonly provider: string | undefined,
  ) {
    this.scheduler = new Scheduler(context.slots);
    this.throttle = new Throttle(this.scheduler, context.options, (note) => context.note({ ...note, provider }));
    this.quota = new Quota(this, context);
  }

  /** Once it is `ready`. */
  get backend(): AgentRunner {
    return this.#backend!;
  }

  /** Once it is `ready`. */
  get abilities(): BackendAbilities {
    return { ...DEFAULT_ABILITIES, ...this.#backend?.abilities };
  }

  /** Awaited before each live agent, so that a pure replay starts no backend. */
  async ready(): Promise<void> {
    this.#backend = await this.context.backendFor(this.provider);
  }

  /** How to ask this backend for a value of `schema`. */
  async contractFor(schema: Json): Promise<AnswerContract> {
    return await (await import("../schema/contract.ts")).compileContract(schema, this.abilities.schemas);
  }
}
