import { addUsage, NO_USAGE, type TokenUsage, totalTokens } from "../../backends/backend.ts";
import { sumOf } from "../../base/collections.ts";
import { counted } from "../../base/text.ts";
import type { Tokens } from "../../journal/terms.ts";
import { type AgentAccount, phasesOf, type RunAccount, waitedMs } from "../account.ts";
import { modelName, quotaLines, TOKEN_KINDS, unknownPhrase } from "../cost.ts";
import { compactCount, measuredTime } from "../format.ts";
import { agentLink } from "./agent.ts";
import { legend, lookOf, stackedBar } from "./charts.ts";
import { type Content, element, type Markup, section, tag } from "./markup.ts";

const STEPS_LISTED = 8;

function paidFor(agents: AgentAccount[]): TokenUsage {
  return agents.map(({ paid }) => paid).reduce(addUsage, NO_USAGE);
}

function reusedTokens(agents: AgentAccount[]): number {
  return sumOf(agents, ({ isReused, end }) => isReused ? totalTokens(end!.usage ?? NO_USAGE) : 0);
}

function tile(name: string, figure: string, note: string): Markup {
  return tag("div", tag("dt", name), tag("dd", tag("strong", figure), tag("span", note)));
}

/** The run's headline figures. */
export function totals({ agents, durationMs }: RunAccount): Markup {
  const reused = agents.filter(({ isReused }) => isReused).length;
  const done = agents.filter(({ status }) => status === "completed").length;
  const paid = paidFor(agents);
  const split = `${compactCount(paid.inputTokens)} input, ${compactCount(paid.outputTokens)} output`;
  return tag(
    "dl.totals",
    tile(
      "Time",
      measuredTime(durationMs),
      `${measuredTime(sumOf(agents, (agent) => agent.runningMs))} of agents' work`,
    ),
    tile("Agents done", `${done} of ${agents.length}`, `${agents.length - reused} live, ${reused} reused`),
    tile("Tokens paid", compactCount(totalTokens(paid)), split),
    tile(
      "Tokens reused",
      compactCount(reusedTokens(agents)),
      reused ? "paid by earlier attempts" : "every agent ran live",
    ),
  );
}

/** A table whose first column names each row, and whose second is a chart. */
function chartTable(headings: string[], rows: [name: Content, chart: Markup, ...figures: string[]][]): Markup {
  const [first, ...others] = headings;
  return tag(
    "table",
    tag(
      "thead",
      tag(
        "tr",
        element("th", { scope: "col", colspan: 2 }, first),
        others.map((name) => element("th.figure", { scope: "col" }, name)),
      ),
    ),
    tag(
      "tbody",
      rows.map(([name, chart, ...figures]) =>
        tag(
          "tr",
          element("th", { scope: "row" }, name),
          tag("td.chart", chart),
          figures.map((figure) => tag("td.figure", figure)),
        )
      ),
    ),
  );
}

/** What each phase cost. */
export function tokensSection(run: RunAccount): Content {
  const phases = phasesOf(run).map(({ title, agents }) => ({
    title,
    paid: paidFor(agents),
    reused: reusedTokens(agents),
  }));
  const largest = phases.reduce((most, { paid, reused }) => Math.max(most, totalTokens(paid) + reused), 0);
  const table = chartTable(
    ["Phase", "Input", "Output", "Reused"],
    phases.map(({ title, paid, reused }) => [
      title,
      stackedBar([[paid.inputTokens, "input"], [paid.outputTokens, "output"], [reused, "reused"]], largest),
      ...[paid.inputTokens, paid.outputTokens, reused].map((count) => count ? compactCount(count) : "–"),
    ]),
  );
  const key = legend(["input", "input"], ["output", "output"], ["reused", "reused"]);
  return phases.length > 0 && section("tokens", "Tokens by phase", table, key);
}

/** The agents that the run's length came from. */
export function criticalSection({ durationMs }: RunAccount, path: AgentAccount[]): Content {
  const longest = path.toSorted((a, b) => waitedMs(b) - waitedMs(a)).slice(0, STEPS_LISTED);
  const listed = path.filter((agent) => longest.includes(agent));
  const table = chartTable(
    ["Agent", "Queued", "Ran"],
    listed.map((agent) => [
      agentLink(agent),
      stackedBar([[agent.queuedMs, "queued"], [agent.runningMs, lookOf(agent)]], waitedMs(longest[0]!)),
      measuredTime(agent.queuedMs),
      measuredTime(agent.runningMs),
    ]),
  );
  const share = Math.round(100 * sumOf(path, waitedMs) / Math.max(1, durationMs));
  const note = `${counted(path.length, "agent")} in a row took ${share}% of the run's time.` +
    (listed.length < path.length ? ` These are the ${listed.length} longest.` : "");
  return path.length > 0 && section("critical", "Critical path", table, tag("p.note", note));
}

/** What the run has cost over all its attempts, and how its plan's windows moved. */
export function costSection({ state: { spend: { cost, windows } } }: RunAccount): Content {
  const row = (name: string, tokens: Tokens): Markup =>
    tag(
      "tr",
      element("th", { scope: "row" }, name),
      TOKEN_KINDS.map(([kind]) => tag("td.figure", tokens[kind] ? compactCount(tokens[kind]) : "–")),
    );
  const headings = TOKEN_KINDS.map(([, name]) => element("th.figure", { scope: "col" }, name));
  const table = tag(
    "table",
    tag("thead", tag("tr", element("th", { scope: "col" }, "Tokens"), headings)),
    tag(
      "tbody",
      row("All", cost.total),
      cost.byModel.map((tokens) => row(`Model ${modelName(tokens)}`, tokens)),
      cost.byPhase.map((tokens) => tokens.phase !== null && row(`Phase ${tokens.phase}`, tokens)),
    ),
  );
  const unknown = unknownPhrase(cost.total);
  const notes = [...unknown ? [`These figures lack ${unknown}.`] : [], ...quotaLines([...windows.values()])];
  return cost.byModel.length > 0 &&
    section("cost", "Cost of all attempts", table, notes.map((note) => tag("p.note", note)));
}
