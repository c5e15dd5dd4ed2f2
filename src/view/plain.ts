import { isObject, type Json } from "../base/json.ts";
import { counted, inert, listed, preview, shellCommand } from "../base/text.ts";
import type { Cost, QuotaUse, Shortfall } from "../journal/terms.ts";
import { costLines, quotaLines } from "./cost.ts";
import { reuseOf, shortfallPhrases } from "./envelope.ts";
import type { AgentRef, EventFields, EventName, OpenQuestion, ProgressEvent } from "./events.ts";
import { describeGrants } from "./format.ts";

const LISTED_FAILURES = 20;

type Line = [tag: string, text: string];

function agentTag({ agentIndex }: AgentRef): string {
  return `agent:${agentIndex + 1}`;
}

function seconds(milliseconds: number): string {
  return `${(milliseconds / 1000).toFixed(1)} s`;
}

function startLines(event: ProgressEvent<"workflow.started">): Line[] {
  const { workflowName, runId, dialect, model, reasoningEffort, budget, resumedFrom, drift } = event;
  const facts = [dialect, model && `${model} at ${reasoningEffort} effort`, budget && `budget ${budget} output tokens`];
  const lines = [
    `Started ${workflowName} as ${runId} (${facts.filter(Boolean).join(", ")})`,
    describeGrants(event.grants),
  ];
  if (resumedFrom) {
    lines.push(
      `Resuming ${resumedFrom.runId}, whose end state is ${resumedFrom.endState}; it ${reuseOf(resumedFrom)}.`,
    );
    lines.push(drift ? `Drift: ${drift}` : "No drift was found in the workspace.");
  }
  const iterate = `${event.resumeCommand} ${shellCommand(["--script-path", event.scriptPath])}`;
  return [
    ...lines.map((text): Line => ["workflow", text]),
    event.workflowSource === "built_in"
      ? ["workflow", `If it stops: ${event.resumeCommand}`]
      : ["iterate", `After editing this stored copy of the script: ${iterate}`],
  ];
}

function completionLines(event: ProgressEvent<"workflow.agent.completed">): Line[] {
  const cost = [seconds(event.elapsedMs), counted(event.tokens, "token"), counted(event.toolCalls, "tool call")];
  const facts = [`${event.completedAgentCount}/${event.knownAgentCount}`, ...event.cached ? [] : cost];
  return [
    `${event.summary} (${facts.join(", ")}): ${preview(event.resultPreview, 80)}`,
    ...event.preservedWorktrees.map(({ path }) => `Its worktree is kept: ${path}`),
  ].map((text) => [agentTag(event), text]);
}

function failureLines({ failedAgents }: Shortfall): Line[] {
  const lines = failedAgents.slice(0, LISTED_FAILURES).map(({ agentId, label, reason }): Line => [
    "workflow",
    `Failed: ${agentId} ${label} (${reason})`,
  ]);
  const more = failedAgents.length - lines.length;
  return more ? [...lines, ["workflow", `Failed: ${more} more`]] : lines;
}

/** What blocked agents said. */
export function blockedLines({ blockedAgents = [] }: Shortfall): string[] {
  return blockedAgents.slice(0, LISTED_FAILURES).map(({ agentId, label, need, reason }) =>
    `Blocked: ${agentId} (${preview(label, 60)}) needs ${need}: ${preview(reason)}`
  );
}

/** The agents that a resume kept because they had acted. */
export function keptLines(agents: EventFields["workflow.completed"]["keptAgents"]): string[] {
  const names = agents.map(({ agentId, label }) => `${agentId} (${preview(label, 40)})`);
  return names.length ? [`Kept, having acted before the project changed again: ${listed(names, LISTED_FAILURES)}`] : [];
}

/** What an answer must be, in words. */
export function expectationOf(schema: Json): string {
  if (!isObject(schema)) return "some text";
  if (Array.isArray(schema.enum)) {
    return schema.enum.map((one) => typeof one === "string" ? one : JSON.stringify(one)).join(" or ");
  }
  return schema.type === "boolean" ? "yes or no" : `JSON that fits ${JSON.stringify(schema)}`;
}

/** A question in full, and how to answer it. Its own lines are set in, so that none can pass for ours. */
export function questionLines({ questionId, question, schema, answerCommand }: OpenQuestion): string[] {
  return [
    `${questionId} asks:`,
    ...question.split(/\r?\n/).map((line) => `| ${line}`),
    `Answer with ${expectationOf(schema)}: ${answerCommand} VALUE`,
  ];
}

/** What a run cost. The events that a version 1 job stored do not say. */
export function spendLines({ cost, quota = [] }: { cost?: Cost | null; quota?: QuotaUse[] }): string[] {
  return [...cost ? costLines(cost) : [], ...quotaLines(quota)];
}

function linesOf(event: ProgressEvent): Line[] {
  switch (event.event) {
    case "workflow.started":
      return startLines(event);
    case "workflow.permission.required":
      return [
        ["permission", `${event.summary} (${event.workflowSource}, ${event.scriptHash})`],
        ["permission", event.riskSummary],
      ];
    case "workflow.plan.ready":
      return [["plan", `${event.summary}: ${event.planPhases.map(({ title }) => title).join(", ")}`]];
    case "workflow.phase.planned":
      return [["phase-plan", `${event.title}: ${event.plannedAgents.map(({ title }) => title).join(", ")}`]];
    case "workflow.phase.started":
      return [["phase", event.summary]];
    case "workflow.log":
      return event.message.split(/\r?\n/).map((text) => ["log", text]);
    case "workflow.heartbeat":
      return [["heartbeat", event.phase ? `${event.summary} (${event.phase})` : event.summary]];
    case "workflow.agent.queued":
      return [];
    case "workflow.agent.completed":
      return completionLines(event);
    case "workflow.agent.started":
    case "workflow.agent.activity":
    case "workflow.agent.retrying":
    case "workflow.agent.failed":
    case "workflow.agent.stopped":
      return [[agentTag(event), event.summary]];
    case "workflow.command.started":
    case "workflow.command.completed":
      return [[`command:${event.commandNumber}`, event.summary]];
    case "workflow.question.asked":
      return questionLines(event).map((text) => ["question", text]);
    case "workflow.waiting":
      return [
        ["workflow", event.summary],
        ...event.questions.flatMap(questionLines).map((text): Line => ["question", text]),
      ];
    case "workflow.completed":
      return [
        ["workflow", `${event.summary}, ${seconds(event.durationMs)}`],
        ...failureLines(event),
        ...[...blockedLines(event), ...keptLines(event.keptAgents ?? []), ...spendLines(event)].map((
          text,
        ): Line => ["workflow", text]),
        ...event.drift ? [["workflow", `Drift: ${event.drift}`] as Line] : [],
      ];
    case "workflow.failed": {
      const shortfall = shortfallPhrases(event).join(", ");
      const lines: Line[] = [["workflow", `Failed (${event.reason}): ${event.error}`]];
      for (const text of spendLines(event)) lines.push(["workflow", text]);
      return shortfall ? [...lines, ["workflow", `Before that, ${shortfall}`], ...failureLines(event)] : lines;
    }
    case "workflow.terminal_failure":
      return event.resumeCommand ? [["workflow", `To carry on: ${event.resumeCommand}`]] : [];
    case "workflow.summary.ready":
      return event.phasesSummary.map(({ title, completedAgentCount, agentCount, tokens }) => [
        "workflow-summary",
        `${title}: ${completedAgentCount} of ${counted(agentCount, "agent")} completed, ${counted(tokens, "token")}`,
      ]);
    case "workflow.review.recommended":
      return [["review-recommendation", event.recommendation]];
    case "workflow.notice":
      return [["workflow", event.message]];
    default:
      return [["workflow", event.summary]];
  }
}

/** An event as tagged lines for people. No text in it can move the cursor or pass for a line of its own. */
export function plainLines(event: ProgressEvent): string[] {
  return linesOf(event).map(([tag, text]) => `[${tag}] ${inert(text.replace(/\s*\n\s*/g, " "))}`);
}

/** What is old news once the run has ended, or stands in the summary's table. */
const PASSING: EventName[] = [
  "workflow.plan.ready",
  "workflow.phase.planned",
  "workflow.phase.started",
  "workflow.heartbeat",
  "workflow.command.started",
  "workflow.command.completed",
  "workflow.question.asked",
  "workflow.agent.queued",
  "workflow.agent.started",
  "workflow.agent.activity",
  "workflow.agent.retrying",
  "workflow.agent.stopped",
  "workflow.limit.waiting",
  "workflow.limit.lifted",
  "workflow.paused",
  "workflow.unpaused",
  "workflow.summary.ready",
];

/** Those of an event's plain lines that are still worth reading after the live view has closed. */
export function lastingLines(event: ProgressEvent): string[] {
  if (PASSING.includes(event.event)) return [];
  // The lines after the first name the worktrees that it kept.
  return event.event === "workflow.agent.completed" ? plainLines(event).slice(1) : plainLines(event);
}
