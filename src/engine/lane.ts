import { type AgentBackend, type BackendAbilities, DEFAULT_ABILITIES } from "../backends/backend.ts";
import type { Json } from "../base/json.ts";
import type { Note } from "../journal/entries.ts";
import type { AnswerContract } from "../schema/contract.ts";
import type { RunOptions } from "../settings/types.ts";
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

  constructor(
    readonly backend: Pick<AgentBackend, "open" | "abilities">,
    options: RunOptions,
    note: (note: Note) => void,
  ) {
    this.abilities = { ...DEFAULT_ABILITIES, ...backend.abilities };
    this.scheduler = new Scheduler(slotsFor(options));
    this.throttle = new Throttle(this.scheduler, options, note);
  }

  /** How to ask this backend for a value of `schema`. */
  async contractFor(schema: Json): Promise<AnswerContract> {
    return await (await import("../schema/contract.ts")).compileContract(schema, this.abilities.schemas);
  }
}
