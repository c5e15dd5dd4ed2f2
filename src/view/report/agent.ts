import { totalTokens } from "../../backends/backend.ts";
import { PRODUCT } from "../../base/product.ts";
import { counted } from "../../base/text.ts";
import { isFailure } from "../../journal/entries.ts";
import { storedPrompt, storedResult } from "../../journal/values.ts";
import type { AgentAccount, RunAccount } from "../account.ts";
import { compactCount, measuredTime, readable } from "../format.ts";
import { type Look, lookOf, type TimeScale } from "./charts.ts";
import { type Content, element, type Markup, tag, type Texts } from "./markup.ts";

const SIGNS: Record<Look, string> = {
  completed: "✓",
  reused: "↺",
  failed: "✗",
  running: "▸",
  queued: "·",
  unfinished: "■",
};

/** What all the rows of a timeline share. */
export interface Timeline {
  run: RunAccount;
  scale: TimeScale;
  texts: Texts;
  critical: Set<AgentAccount>;
}

/** A link to an agent's row. */
export function agentLink({ call }: AgentAccount): Markup {
  return element("a", { href: `#${call.agentId}`, title: call.agentId }, call.label || call.agentId);
}

function factsOf(agent: AgentAccount): string[] {
  const { call: { agentId, semanticOpts }, end, isReused, queuedMs, runningMs, paid } = agent;
  const { inputTokens, outputTokens } = end?.usage ?? paid;
  return [
    agentId,
    `${semanticOpts.model} at ${semanticOpts.effort} effort`,
    isReused ? "paid for by an earlier attempt" : `queued ${measuredTime(queuedMs)}, ran ${measuredTime(runningMs)}`,
    `${compactCount(inputTokens)} input and ${compactCount(outputTokens)} output tokens`,
    end && counted(end.toolCalls ?? 0, "tool call"),
    end?.repairs && counted(end.repairs, "repair"),
    end?.refusedWrites && counted(end.refusedWrites, "refused write"),
  ].filter((fact) => typeof fact === "string");
}

function body({ run: { state }, texts }: Timeline, agent: AgentAccount): Content {
  const { call, end } = agent;
  const command = `${PRODUCT} inspect ${state.attempt.start.runId} ${call.agentId} --plain`;
  const prompt = texts.block("Prompt", storedPrompt(state, call), command);
  const ending = end && isFailure(end)
    ? texts.block(agent.failure ? `Error: ${end.reason}` : "Stopped", end.message, command)
    : end && texts.block("Answer", readable(storedResult(state, end)), command);
  return [
    tag("p.facts", factsOf(agent).join(" · ")),
    tag("div.texts", prompt, ending ?? tag("div.text", tag("p.caption", "Answer"), tag("p.note", "None."))),
    tag("p.note", "Every step: ", tag("code", command)),
  ];
}

/** An agent's row of the timeline, which opens on its prompt and answer. */
export function agentRow(timeline: Timeline, agent: AgentAccount): Markup {
  const { call, isReused, runningMs, paid } = agent;
  const look = lookOf(agent);
  const isCritical = timeline.critical.has(agent);
  const summary = tag(
    "summary.row",
    tag(
      "span.name",
      element(`span.sign.${look}`, { role: "img", "aria-label": look, title: look }, SIGNS[look]),
      tag("span.number", String(call.agentIndex + 1)),
      element("span.label", { title: call.label }, call.label),
      isCritical && element("span.mark", { role: "img", "aria-label": "on the critical path" }, "◆"),
    ),
    timeline.scale.lanes([agent]),
    tag("span.figure", isReused ? "reused" : runningMs || agent.end ? measuredTime(runningMs) : look),
    tag("span.figure.tokens", totalTokens(paid) ? compactCount(totalTokens(paid)) : "–"),
  );
  const kinds = [look, isCritical && "critical"].filter(Boolean).join(" ");
  return element(
    "details.agent",
    { id: call.agentId, "data-kinds": kinds },
    summary,
    tag("div.body", body(timeline, agent)),
  );
}
