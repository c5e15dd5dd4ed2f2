// Bars are SVG, because the page's security policy allows no style attribute.
import type { AgentAccount, RunAccount } from "../account.ts";
import { clockTime } from "../format.ts";
import { type Content, element, type Markup, tag } from "./markup.ts";

const MOST_TICKS = 7;
const SECONDS_IN_A_STEP = [.01, .02, .05, .1, .2, .5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200];
/** As a share of the axis. Anything thinner would not be seen. */
const THINNEST = 0.0035;

/** How the page colours and names an agent. */
export type Look = "completed" | "reused" | "failed" | "running" | "queued" | "unfinished";

/** The look of an agent. */
export function lookOf({ status, isReused }: AgentAccount): Look {
  if (status === "interrupted" || status === "stopped") return "unfinished";
  return status === "completed" && isReused ? "reused" : status;
}

function percent(share: number): string {
  return `${Number((share * 100).toFixed(2))}%`;
}

function drawing(name: string, ...content: Content[]): Markup {
  return element(`svg.${name}`, { "aria-hidden": "true" }, content);
}

/** Parts of `whole`, side by side. */
export function stackedBar(parts: [amount: number, className: string][], whole: number): Markup {
  let before = 0;
  const rectangles = parts.filter(([amount]) => amount > 0).map(([amount, className]) => {
    const x = percent(before / whole);
    before += amount;
    return element(`rect.${className}`, { x, width: percent(amount / whole), height: "100%" });
  });
  return drawing("stack", rectangles);
}

/** What each colour of a chart means. */
export function legend(...entries: [className: string, meaning: string][]): Markup {
  return tag("ul.legend", entries.map(([className, meaning]) => tag("li", tag(`i.${className}`), meaning)));
}

/** The time axis that all of a run's bars share. */
export class TimeScale {
  readonly #startedAt: number;
  readonly #lengthMs: number;

  constructor({ startedAt, durationMs }: RunAccount) {
    this.#startedAt = startedAt;
    this.#lengthMs = Math.max(1, durationMs);
  }

  /** Labelled ticks at round times. */
  axis(): Markup {
    const least = this.#lengthMs / 1000 / MOST_TICKS;
    const step = SECONDS_IN_A_STEP.find((seconds) => seconds >= least) ?? Math.ceil(least / 3600) * 3600;
    const ticks = Array.from({ length: Math.ceil(this.#lengthMs * 0.94 / 1000 / step) }, (_, index) => {
      const milliseconds = Math.round(index * step * 1000);
      const x = percent(milliseconds / this.#lengthMs);
      const label = step < 1 ? `${milliseconds / 1000}s` : clockTime(milliseconds).replace(/ 00[sm]$/, "");
      return [element("line", { x1: x, x2: x, y1: "15%", y2: "100%" }), element("text", { x, dx: 4, y: "62%" }, label)];
    });
    return drawing("axis", ticks);
  }

  /** Each agent's time in the queue and at work, in a lane of its own. */
  lanes(agents: AgentAccount[]): Markup {
    const height = percent(Math.max(1 / agents.length, 0.02));
    const lanes = agents.map((agent, index) => {
      const { calledAt, queuedMs, runningMs, status } = agent;
      const bar = (look: Look, from: number, milliseconds: number): Markup =>
        element(`rect.${look}`, { ...this.#place(from, milliseconds), y: percent(index / agents.length), height });
      const bars = [
        queuedMs / this.#lengthMs > THINNEST && bar("queued", calledAt, queuedMs),
        status !== "queued" && bar(lookOf(agent), calledAt + queuedMs, runningMs),
      ];
      return { bars, hasFailed: status === "failed" };
    });
    // Many lanes overlap, and no failure may be painted over.
    return drawing("lanes", lanes.sort((a, b) => +a.hasFailed - +b.hasFailed).map(({ bars }) => bars));
  }

  #place(from: number, milliseconds: number): { x: string; width: string } {
    const width = Math.max(THINNEST, milliseconds / this.#lengthMs);
    return { x: percent(Math.min(1 - width, (from - this.#startedAt) / this.#lengthMs)), width: percent(width) };
  }
}
