import type { FailureReason } from "../base/errors.ts";
import { PRODUCT } from "../base/product.ts";
import { counted, listed, preview, shellCommand } from "../base/text.ts";
import type { Start } from "../journal/entries.ts";
import { joinGrants } from "../journal/needs.ts";
import type { Shortfall } from "../journal/terms.ts";
import type { CommandRef, EventFields, EventName, ProgressEvent } from "./events.ts";

const SUMMARY_LENGTH = 300;

/** Each way in which a run fell short, as a phrase. */
export function shortfallPhrases(shortfall: Shortfall): string[] {
  const { failedAgentCount, droppedItemCount, refusedWrites, budgetExhausted, blockedAgents = [] } = shortfall;
  const [blocked, grants] = [
    new Set(blockedAgents.map(({ agentId }) => agentId)).size,
    joinGrants(blockedAgents.map(({ allowWith }) => allowWith)),
  ];
  const allow = refusedWrites?.allowWith ? ` (${refusedWrites.allowWith} allows them)` : "";
  return [
    shortfall.unfinished ?? "",
    budgetExhausted ? "the budget cut it short" : "",
    failedAgentCount ? `${counted(failedAgentCount, "agent")} failed` : "",
    droppedItemCount ? `${counted(droppedItemCount, "item")} dropped` : "",
    refusedWrites ? `${counted(refusedWrites.count, "write")} refused${allow}` : "",
    blocked ? `${counted(blocked, "agent")} blocked${grants && ` for want of ${grants}`}` : "",
  ].filter(Boolean);
}

/** What a resume can reuse, as a clause. */
export function reuseOf({ reusableAgentCount }: { reusableAgentCount: number }): string {
  return `can reuse up to ${counted(reusableAgentCount, "finished agent")}`;
}

function inWorktree({ worktree }: CommandRef): string {
  return worktree === null ? "" : ` in ${worktree}`;
}

function completion(fields: EventFields["workflow.completed"]): string {
  const reused = fields.reusedAgentCount ? ` (${fields.reusedAgentCount} reused)` : "";
  const commands = fields.commandCount ? `, ${counted(fields.commandCount, "command")}` : "";
  const totals = `${counted(fields.agentCount, "agent")}${reused}${commands}, ${counted(fields.tokens, "token")}`;
  return fields.partial
    ? `Completed in part: ${shortfallPhrases(fields).join(", ")}; ${totals}`
    : `Completed: ${totals}`;
}

const EVENTS: { [Name in EventName]: [status: string, summary: (fields: EventFields[Name]) => string] } = {
  "workflow.notice": ["notice", (e) => e.message],
  "workflow.permission.required": ["waiting_for_permission", (e) => `${e.workflowName} needs your permission`],
  "workflow.started": [
    "running",
    (e) => `Started ${e.workflowName}${e.resumedFrom ? `, which ${reuseOf(e.resumedFrom)}` : ""}`,
  ],
  "workflow.plan.ready": ["planned", (e) => `Planned ${counted(e.phaseCount, "phase")}`],
  "workflow.phase.planned": ["planned", (e) => `Planned ${e.title}: ${counted(e.plannedAgentCount, "agent")}`],
  "workflow.phase.started": ["running", (e) => e.detail ? `${e.title}: ${e.detail}` : e.title],
  "workflow.log": ["running", (e) => e.message],
  "workflow.heartbeat": [
    "running",
    (e) =>
      `Running for ${Math.round(e.elapsedMs / 1000)} s; ${e.completedAgentCount} of ${e.knownAgentCount} agents done`,
  ],
  "workflow.agent.queued": ["queued", (e) => `${e.label} is queued`],
  "workflow.agent.started": ["running", (e) => `${e.label} started`],
  "workflow.agent.activity": ["running", (e) => `${e.label}: ${e.activity}`],
  "workflow.agent.retrying": ["running", (e) => `${e.label} retries in ${(e.delayMs / 1000).toFixed(1)} s: ${e.error}`],
  "workflow.agent.completed": ["completed", (e) => `${e.label} ${e.cached ? "reused" : "completed"}`],
  "workflow.agent.failed": ["failed", (e) => `${e.label} failed: ${e.error}`],
  "workflow.agent.stopped": ["stopped", (e) => `${e.label} was stopped by the script`],
  "workflow.command.started": ["running", (e) => `${e.label}${inWorktree(e)} started`],
  "workflow.command.completed": [
    "completed",
    (e) =>
      `${e.label}${inWorktree(e)} ${
        e.ok ? "passed" : e.exitCode === null ? "did not finish" : `ended with ${e.exitCode}`
      }${e.cached ? " (reused)" : ""}`,
  ],
  "workflow.question.asked": ["running", (e) => `${e.questionId} asks: ${e.question}`],
  "workflow.question.answered": [
    "running",
    (e) => `${e.questionId} ${e.cached ? "was" : "is"} answered: ${e.answerPreview}`,
  ],
  "workflow.waiting": ["waiting", (e) => `${e.workflowName} waits for ${counted(e.questions.length, "answer")}`],
  "workflow.worktree.kept": ["running", (e) => `Kept the worktree ${e.worktree}`],
  "workflow.worktree.discarded": ["running", (e) => `Discarded the worktree ${e.worktree}`],
  "workflow.item.dropped": ["running", (e) => `${e.combinator}() dropped item ${e.index}: ${e.error}`],
  "workflow.limit.waiting": [
    "waiting_for_limit",
    (e) => `At a usage limit${e.provider ? ` of ${e.provider}` : ""}; trying again at ${e.until}. ${e.error}`,
  ],
  "workflow.limit.lifted": ["running", () => "The usage limit has ended"],
  "workflow.paused": ["paused", () => "Paused: running agents finish, and no other starts"],
  "workflow.unpaused": ["running", () => "Unpaused"],
  "workflow.completed": ["completed", completion],
  "workflow.failed": ["failed", (e) => `Failed (${e.reason}): ${e.error}`],
  "workflow.terminal_failure": ["failed", (e) => `${e.workflowName} ended with ${e.reason}`],
  "workflow.retrying": ["retrying", (e) => `Retry ${e.retryIndex} of ${e.retryLimit}`],
  "workflow.summary.ready": ["completed", (e) => `${e.workflowName} ran ${counted(e.totalPhaseCount, "phase")}`],
  "workflow.review.recommended": ["review_recommended", (e) => e.recommendation],
  "workflow.cancel.requested": ["cancelling", (e) => `Cancelling on ${e.signal}`],
  "workflow.cancel.already_requested": ["cancelling", (e) => `Already cancelling; got ${e.signal}`],
};

/** An event as it is printed and stored. */
export function progressEvent<Name extends EventName>(
  event: Name,
  fields: EventFields[Name],
  ids?: { taskId: string; runId: string },
  at = Date.now(),
): ProgressEvent {
  const [status, summarize] = EVENTS[event];
  const summary = preview(summarize(fields), SUMMARY_LENGTH);
  const envelope = { kind: "ultracode.workflow.progress", version: 1, event, status, summary };
  const place = { at: new Date(at).toISOString(), taskId: ids?.taskId, runId: ids?.runId };
  // Not a literal: after one burst of events, V8 would put every later one straight into its old generation.
  return Object.assign({}, envelope, place, fields) as unknown as ProgressEvent;
}

/** What to do with the result of a run that completed. */
export function recommendation(summary: EventFields["workflow.completed"], { runId, resumeCommand }: Start): string {
  const { partial, refusedWrites, budgetExhausted, failedAgents, preservedWorktrees, keptAgents } = summary;
  const { kept = [], undecided = [] } = summary.namedWorktrees ?? {};
  const changed = preservedWorktrees.filter(({ reason }) => reason === "changed").length + kept.length;
  const skipped = failedAgents.filter(({ reason }) => reason === "workflow_agent_skipped").length;
  const allowWith = joinGrants([refusedWrites, ...summary.blockedAgents].map((lack) => lack?.allowWith));
  const finish = [
    resumeCommand.replace(
      / (--agent-(?:file-write|network|web-search)) \S+/g,
      (old, flag) => allowWith.includes(flag) ? "" : old,
    ),
    allowWith,
    budgetExhausted && "--budget <a larger total>",
  ];
  const worktrees = (action: string): string => `${PRODUCT} worktrees ${action} ${runId}`;
  return [
    partial
      ? `The result is partial: ${shortfallPhrases(summary).join(", ")}.`
      : "Check the result against the project before acting on it.",
    skipped > 0 && "A resume does not run a skipped agent again, unless its call is edited.",
    keptAgents.length > 0 &&
    `${counted(keptAgents.length, "agent")} that had acted ran before the project changed again; ` +
      "to repeat one, resume with --rerun <agent or phase>.",
    undecided.length > 0 &&
    `The script neither kept nor discarded ${listed(undecided)}; ${worktrees("apply")} takes those only by name.`,
    changed > 0 &&
    `${counted(changed, "worktree")} with changes: see ${worktrees("diff")} and then ${worktrees("apply")} --plain`,
    (failedAgents.length > skipped || allowWith) && `To finish it: ${finish.filter(Boolean).join(" ")}`,
  ].filter(Boolean).join(" ");
}

/** The command that carries on after a failure. A script that crashed needs an edit, so it names the user's file. */
export function commandAfter(reason: FailureReason, start: Start): string {
  const { resumeCommand, workflowSource, workflowSourcePath: file } = start;
  const isOwnFile = file !== null && workflowSource === "file";
  return reason === "workflow_failed" && isOwnFile
    ? `${resumeCommand} ${shellCommand(["--script-file", file])}`
    : resumeCommand;
}
