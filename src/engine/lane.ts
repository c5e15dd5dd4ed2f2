import { type AgentBackend, type BackendAbilities, DEFAULT_ABILITIES } from "../backends/backend.ts";
import type { Json } from "../base/json.ts";
import type { AnswerContract } from "../schema/contract.ts";
import type { RunOptions } from "../settings/types.ts";
import type { Context } from "./context.ts";
import { Quota } from "./quota.ts";
import { Scheduler } from "./scheduler.ts";
import { Throttle } from "./throttle.ts";

const AUTO_CONCURRENCY = 16;

/** How many agents may run at once. It may be `Infinity`. */
export function slotsFor({ agentConcurrency }: RunOptions): number {
  if (agentConcurrency === "auto") return AUTO_CONCURRENCY;
  return agentConcurrency === "unbounded" ? Infinity : agentConcurrency;
}

/** One backend, with what is its own and not the run's: its queue, its limits and the form of its schemas. */
export class Lane {
  readonly abilities: BackendAbilities;
  readonly scheduler: Scheduler;
  readonly throttle: Throttle;
  readonly quota: Quota;

  constructor(
    readonly backend: Pick<AgentBackend, "open" | "abilities" | "readQuota">,
    options: RunOptions,
    context: () => Context,
  ) {
    this.abilities = { ...DEFAULT_ABILITIES, ...backend.abilities };
    this.scheduler = new Scheduler(slotsFor(options));
    this.throttle = new Throttle(this.scheduler, options, (note) => context().note(note));
    this.quota = new Quota(backend, context);
  }

  /** How to ask this backend for a value of `schema`. */
  async contractFor(schema: Json): Promise<AnswerContract> {
    return await (await import("../schema/contract.ts")).compileContract(schema, this.abilities.schemas);
  }
}
