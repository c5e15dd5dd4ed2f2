import { counted, preview } from "../../base/text.ts";
import type { AgentAccount, RunAccount } from "../account.ts";
import { shortfallPhrases } from "../envelope.ts";
import { keptLines } from "../plain.ts";
import { lineOfNote } from "../standing.ts";
import { agentLink } from "./agent.ts";
import { type Content, element, type Markup, tag } from "./markup.ts";

/** How far a run's work can be taken as whole. Only a `good` one did all that its script asked. */
export interface Verdict {
  tone: "good" | "warning" | "bad" | "open";
  /** A word or two. */
  title: string;
  sentences: string[];
}

/** What the top of a report says. */
export function verdictOf({ status, agents, state: { attempt } }: RunAccount): Verdict {
  const { end } = attempt;
  const unfinished = agents.filter(({ status }) => status === "interrupted").length;
  const phrases = [
    ...shortfallPhrases(attempt.shortfall),
    ...unfinished ? [`${counted(unfinished, "agent")} did not finish`] : [],
  ];
  const shortfall = phrases.join(", ").replace(/^./, (first) => first.toUpperCase());
  const verdict = (tone: Verdict["tone"], title: string, ...sentences: string[]): Verdict => (
    { tone, title, sentences: shortfall ? [...sentences, `${shortfall}.`] : sentences }
  );
  if (status === "running") return verdict("open", "Still running", "This page is a snapshot, and has no result.");
  if (!end) return verdict("bad", "Interrupted", "Its process died before the run ended, so there is no result.");
  if (status === "waiting") return verdict("open", "Waiting for an answer", "There is no result yet.");
  if (end.kind === "workflow.run.failed") {
    return status === "cancelled"
      ? verdict("warning", "Cancelled", end.message, "There is no result.")
      : verdict("bad", "Failed", "There is no result.");
  }
  if (shortfall) return verdict("warning", "Partial result");
  return end.shortfall
    ? verdict("good", "Completed")
    : verdict("warning", "Completed, perhaps in part", "Its notes are gone, and only they tell of dropped items.");
}

const ALWAYS_LISTED = 5;
const ERROR_LENGTH = 300;

function agentItems(agent: AgentAccount): Markup[] {
  const { end, failure } = agent;
  return [
    failure && ` failed: ${preview(failure.message, ERROR_LENGTH)}`,
    ...(agent.step.lacks ?? []).map(({ need, reason }) => reason && ` was blocked (${need}): ${reason}`),
    end?.refusedWrites && !agent.call.semanticOpts.readOnly &&
    ` had ${counted(end.refusedWrites, "write")} refused by the sandbox.`,
  ].flatMap((text) => text ? tag("li", agentLink(agent), text) : []);
}

function itemList(run: RunAccount): Content {
  const items = [
    ...run.agents.flatMap(agentItems),
    ...run.state.attempt.notes.flatMap(({ note }) => note.kind === "dropped" ? tag("li", lineOfNote(note)) : []),
  ];
  const rest = items.splice(ALWAYS_LISTED);
  return [
    items.length > 0 && tag("ul", items),
    rest.length > 0 && tag("details", tag("summary", `${rest.length} more`), tag("ul", rest)),
  ];
}

function wayOn(run: RunAccount): Content {
  if (run.resumedAs) return tag("p", "It was resumed as ", tag("code", run.resumedAs), ".");
  const command = run.state.attempt.start.resumeCommand;
  const hasWorkLeft = run.status !== "completed" || run.agents.some(({ status }) => status === "failed");
  return run.status !== "running" && hasWorkLeft &&
    tag("details", tag("summary", "Resume it, reusing the finished agents"), tag("p", tag("code", command)));
}

/** Every way in which the run is less than whole, drift and notices. Nothing for a run that has none. */
export function banners(run: RunAccount, { tone, title, sentences }: Verdict): Content {
  const { status, state: { attempt: { end, kept, start: { drift } } } } = run;
  const error = status === "failed" && end?.kind === "workflow.run.failed" &&
    tag("p.error", tag("code", end.reason), " ", preview(end.message, ERROR_LENGTH * 10));
  return [
    tone !== "good" && element(
      `section.banner.${tone}`,
      { id: "shortfalls", "aria-label": "What is missing" },
      tag("p", tag("strong", `${title}.`), " ", sentences.join(" ")),
      error,
      itemList(run),
      wayOn(run),
    ),
    drift && tag("div.banner.warning", tag("p", tag("strong", "Drift."), " ", drift)),
    run.state.notices.size > 0 && element(
      "section.banner.warning",
      { id: "notices", "aria-label": "Notices" },
      tag("ul", [...run.state.notices].map((notice) => tag("li", notice))),
    ),
    keptLines(kept.map(({ step }) => step.agent)).map((line) => tag("div.banner.warning", tag("p", line))),
  ];
}
