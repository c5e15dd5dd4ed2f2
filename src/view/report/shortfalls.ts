import { counted, preview } from "../../base/text.ts";
import type { AgentAccount } from "../stored/account.ts";
import { agentLink } from "./agent.ts";
import { type Content, element, type Markup, tag } from "./markup.ts";
import { notesNamed, type ReportSource } from "./source.ts";
import type { Verdict } from "./verdict.ts";

const ALWAYS_LISTED = 5;
const ERROR_LENGTH = 300;

function agentItems(agent: AgentAccount): Markup[] {
  const { end } = agent;
  return [
    end?.kind === "workflow.agent.failed" && ` failed: ${preview(end.message, ERROR_LENGTH)}`,
    end?.refusedWrites && ` had ${counted(end.refusedWrites, "write")} refused by the sandbox.`,
  ].flatMap((text) => text ? tag("li", agentLink(agent), text) : []);
}

function itemList({ run, notes }: ReportSource): Content {
  const items = [
    ...run.agents.flatMap(agentItems),
    ...notesNamed(notes, "workflow.item.dropped").map(({ summary }) => tag("li", summary)),
  ];
  const rest = items.splice(ALWAYS_LISTED);
  return [
    items.length > 0 && tag("ul", items),
    rest.length > 0 && tag("details", tag("summary", `${rest.length} more`), tag("ul", rest)),
  ];
}

function wayOn({ run, notes }: ReportSource): Content {
  if (run.resumedAs) return tag("p", "It was resumed as ", tag("code", run.resumedAs), ".");
  const command = notesNamed(notes, "workflow.started")[0]?.resumeCommand;
  const hasWorkLeft = run.status !== "completed" || run.agents.some(({ status }) => status === "failed");
  return run.status !== "running" && hasWorkLeft && command &&
    tag("details", tag("summary", "Resume it, reusing the finished agents"), tag("p", tag("code", command)));
}

/** Every way in which the run is less than whole, and drift. Nothing for a run that has neither. */
export function banners(source: ReportSource, { tone, title, sentences }: Verdict): Content {
  const { run: { end, status }, notes } = source;
  const error = status === "failed" && end?.kind === "workflow.run.failed" &&
    tag("p.error", tag("code", end.reason), " ", preview(end.message, ERROR_LENGTH * 10));
  const drift = notesNamed(notes, "workflow.started")[0]?.drift;
  return [
    tone !== "good" && element(
      `section.banner.${tone}`,
      { id: "shortfalls", "aria-label": "What is missing" },
      tag("p", tag("strong", `${title}.`), " ", sentences.join(" ")),
      error,
      itemList(source),
      wayOn(source),
    ),
    drift && tag("div.banner.warning", tag("p", tag("strong", "Drift."), " ", drift)),
  ];
}
