import { AgentError, type QuotaWindow } from "../backends/backend.ts";
import { grouped } from "../base/async.ts";
import { windowName } from "../journal/spend.ts";
import { unmetered } from "./agent/budget.ts";
import type { Context } from "./context.ts";
import type { Lane } from "./lane.ts";

/** Reports of one window differ a little in when it resets. */
const SAME_RESET_MS = 120_000;

/** Follows the windows of a provider's plan, and keeps the run below `--max-quota`. */
export class Quota {
  /** Whether a turn has ended, by when the provider has had its chance to report. */
  hasAnswered = false;
  readonly #windows = new Map<string, QuotaWindow>();
  readonly #read: () => Promise<boolean>;
  #hasPlan: Promise<boolean> | undefined;

  constructor(
    private readonly lane: Pick<Lane, "backend" | "abilities" | "provider">,
    private readonly context: Context,
  ) {
    this.#read = grouped(async () => {
      const windows = await lane.backend.readQuota?.().catch(() => []);
      this.report(windows ?? []);
      return windows !== undefined;
    });
  }

  /** The usage limit that the cap amounts to, while a window is at it. */
  get limit(): AgentError | undefined {
    const { maxQuota = Infinity } = this.context.runtime;
    const [last] = [...this.#windows.values()]
      .filter(({ usedPercent, resetsAt }) => usedPercent >= maxQuota && (resetsAt ?? Infinity) > Date.now())
      .sort((a, b) => (b.resetsAt ?? 0) - (a.resetsAt ?? 0));
    if (!last) return undefined;
    const message = `Your plan's ${windowName(last)} is ${last.usedPercent}% used, and --max-quota is ${maxQuota}.`;
    return new AgentError("usage_limit", message, last.resetsAt ?? undefined);
  }

  /** Takes in what the provider says, and journals what is new. */
  report(windows: QuotaWindow[]): void {
    const { run, store } = this.context;
    const owner = this.lane.provider ? `${this.lane.provider} ` : "";
    const changed = windows.map((window) => ({ ...window, name: owner + window.name })).filter(
      ({ name, usedPercent, resetsAt }) => {
        const last = this.#windows.get(name);
        const isSamePeriod = last && Math.abs((resetsAt ?? NaN) - (last.resetsAt ?? NaN)) < SAME_RESET_MS;
        // Responses overtake each other, so a lower figure for the same period is an old one.
        return isSamePeriod && last.resetsAt! > Date.now()
          ? usedPercent > last.usedPercent
          : usedPercent !== last?.usedPercent || resetsAt !== last.resetsAt;
      },
    );
    for (const window of changed) this.#windows.set(window.name, window);
    if (changed.length && !run.attempt.end) store.append({ kind: "workflow.quota", windows: changed });
  }

  /** Awaited before each try. Throws the usage limit while the cap is reached. Stops a run whose cap cannot be kept. */
  async admit(): Promise<void> {
    const { runtime: { maxQuota }, stop, signal } = this.context;
    this.#hasPlan ??= this.#read();
    if (!maxQuota || !this.lane.abilities.usage) return;
    // A run may well have a provider with no plan beside its own.
    const isUnmetered = await this.#hasPlan ? this.hasAnswered && !this.#windows.size : !this.lane.provider;
    if (isUnmetered) stop(unmetered(["--max-quota"], "plan quota"));
    signal.throwIfAborted();
    // A window may be reset early.
    if (this.limit) await this.#read();
    if (this.limit) throw this.limit;
  }
}
