import { totalTokens } from "../backends/backend.ts";
import { counted, preview } from "../base/text.ts";
import { measuredTime, readable } from "./format.ts";
import type { Inspection } from "./inspection.ts";

const HEADING_LENGTH = 600;

/** A tagged line, with its text indented beneath it so that none can pass for a tagged line. */
function section(tag: string, heading: string, text = ""): string[] {
  const body = text.trim() ? text.trimEnd().split(/\r?\n/).map((line) => line && `    ${line}`) : [];
  return [`[${tag}] ${preview(heading, HEADING_LENGTH)}`.trimEnd(), ...body];
}

function costOf({ cached, usage, queuedMs, elapsedMs }: Inspection): string {
  const tokens = `${counted(totalTokens(usage), "token")} (${usage.outputTokens} output)`;
  return cached
    ? `Reused from an earlier attempt, which paid ${tokens}`
    : `Queued ${measuredTime(queuedMs)}, ran ${measuredTime(elapsedMs)}, ${tokens}`;
}

function stepLines({ toolCalls, repairs, retries }: Inspection): string[] {
  const steps = [
    ...toolCalls.map(({ step, kind, summary, ok, writeRefused, output }) => {
      const outcome = writeRefused ? " (write refused)" : ok ? "" : " (failed)";
      return { step, lines: section("tool", `${kind}${outcome}: ${summary}`, output) };
    }),
    ...repairs.map(({ step, problem, answer }) => ({ step, lines: section("repair", problem, answer) })),
    ...retries.map(({ step, error }) => ({ step, lines: section("retry", error) })),
  ];
  return steps.sort((a, b) => a.step - b.step).flatMap(({ lines }) => lines);
}

function endLines({ status, answer, reason, error }: Inspection): string[] {
  if (answer !== undefined) return section("answer", answer === "" ? "(empty)" : "", readable(answer));
  if (reason) return section("error", reason, error ?? "");
  return section("no-answer", status === "interrupted" ? "The run ended before this agent did." : `It is ${status}.`);
}

/** One agent's story, in order. The lines still hold the agent's control characters. */
export function inspectionLines(agent: Inspection): string[] {
  const { agentId, label, status, runId, phase, model, reasoningEffort } = agent;
  return [
    ...section("agent", `${agentId} (${label}): ${status}`),
    ...section("agent", `${runId}${phase === null ? "" : `, phase ${phase}`}, ${model} at ${reasoningEffort} effort`),
    ...section("agent", costOf(agent)),
    ...agent.preservedWorktrees.map(({ path }) => `[agent] Its worktree is kept: ${path}`),
    ...section("prompt", "", agent.prompt),
    ...stepLines(agent),
    ...endLines(agent),
  ];
}
