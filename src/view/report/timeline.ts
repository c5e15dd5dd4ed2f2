import { totalTokens } from "../../backends/backend.ts";
import { sumOf } from "../../base/collections.ts";
import { counted } from "../../base/text.ts";
import { type AgentAccount, phasesOf, waitedMs } from "../account.ts";
import { compactCount, measuredTime } from "../format.ts";
import { agentRow, type Timeline } from "./agent.ts";
import { legend, type Look, lookOf } from "./charts.ts";
import { type Content, element, type Markup, section, tag } from "./markup.ts";

/** A phase with more agents starts closed, showing them all as one small chart. */
const MOST_OPEN_ROWS = 40;
const LOOKS: Look[] = ["queued", "running", "completed", "reused", "failed", "unfinished"];

function lengthOf(agents: AgentAccount[]): number {
  return agents.reduce((last, agent) => Math.max(last, agent.calledAt + waitedMs(agent)), 0) - agents[0]!.calledAt;
}

function phaseGroup(timeline: Timeline, title: string, agents: AgentAccount[]): Markup {
  const done = agents.filter(({ status }) => status === "completed").length;
  const count = done === agents.length ? counted(done, "agent") : `${done} of ${agents.length} done`;
  const summary = tag(
    "summary.row",
    tag("span.name", tag("span.label", title), tag("span.count", count)),
    timeline.scale.lanes(agents),
    tag("span.figure", agents.every(({ isReused }) => isReused) ? "reused" : measuredTime(lengthOf(agents))),
    tag("span.figure.tokens", compactCount(sumOf(agents, ({ paid }) => totalTokens(paid)))),
  );
  const isLarge = agents.length > MOST_OPEN_ROWS;
  const rows = agents.map((agent) => agentRow(timeline, agent));
  return element(isLarge ? "details.phase.large" : "details.phase", { open: !isLarge }, summary, rows);
}

/** The page's script shows these, since they do nothing without it. */
function controls(looks: Look[]): Markup {
  const choices = [["", "All agents"], ["critical", "critical path"], ...looks.map((look) => [look, look])];
  return element(
    "div.controls",
    { hidden: true },
    element("output", { id: "matches", "aria-live": "polite" }),
    element("input", {
      id: "search",
      type: "search",
      placeholder: "Search agents",
      "aria-label": "Search labels, prompts and answers",
    }),
    element(
      "select",
      { id: "kind", "aria-label": "Which agents to show" },
      choices.map(([value, name]) => element("option", { value }, name)),
    ),
    element("button", { id: "expand", type: "button" }, "Expand all"),
  );
}

/** Every agent on one time axis, by phase. */
export function timelineSection(timeline: Timeline): Content {
  const { run, scale } = timeline;
  if (!run.agents.length) return section("timeline", "Timeline", tag("p.note", "The script has called no agent."));
  const present = new Set(run.agents.map(lookOf));
  const keyed = LOOKS.filter((look) => look === "queued" || present.has(look));
  return section(
    "timeline",
    "Timeline",
    tag(
      "div.toolbar",
      legend(...keyed.map((look): [string, string] => [look, look]), ["critical", "critical path"]),
      controls(LOOKS.filter((look) => present.has(look))),
    ),
    tag(
      "div.row.scale",
      tag("span", "Agent"),
      scale.axis(),
      tag("span.figure", "Time"),
      tag("span.figure.tokens", "Tokens"),
    ),
    phasesOf(run).map(({ title, agents }) => phaseGroup(timeline, title, agents)),
  );
}
