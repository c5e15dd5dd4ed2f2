import { counted, preview } from "../../base/text.ts";
import { freshTokens } from "../../journal/spend.ts";
import { quotaLines } from "../cost.ts";
import { clockTime, compactCount, countdown } from "../format.ts";
import { bar, censusBar, censusRow } from "./census.ts";
import { type Frame, type RunEnding, spinner } from "./frame.ts";
import { clip, dotted, type Row, type Span, span, spread, type Style } from "./row.ts";

const ENDINGS: Record<RunEnding, [sign: string, words: string, style: Style]> = {
  completed: ["✓", "completed", "green"],
  partial: ["!", "partial result", "yellow"],
  failed: ["✗", "failed", "red"],
  cancelled: ["■", "cancelled", "yellow"],
  waiting: ["?", "waiting for an answer", "yellow"],
  interrupted: ["✗", "interrupted", "red"],
};

function status(frame: Frame): [sign: Span, words: Span] {
  const { isCancelling, isPaused, waitingUntil } = frame.state;
  if (frame.ending) {
    const [sign, words, style] = ENDINGS[frame.ending];
    return [span(sign, style), span(words, style)];
  }
  if (isCancelling) return [spinner(frame), span("cancelling", "yellow")];
  if (isPaused) return [span("‖", "yellow"), span("paused", "yellow")];
  return waitingUntil ? [span("‖", "yellow"), span("waiting", "yellow")] : [spinner(frame), span("running", "cyan")];
}

function titleRow(frame: Frame): Row {
  const { state: { start, launch: { retry, tokens, startedAt }, census }, width, now } = frame;
  const [sign, words] = status(frame);
  const name = clip([span(start.workflowName, "bold")], Math.max(4, width / 2 - words.width - 4));
  const left = [sign, span(" "), ...name, span("  ")];
  const totals = [
    width >= 56 && span(`${compactCount(tokens + census.tokens)} tokens`),
    span(clockTime(now - startedAt)),
  ];
  const attempt = retry && span(`retry ${retry.index} of ${retry.limit}`, "yellow");
  return spread([...left, ...dotted([words, attempt])], dotted(totals), width);
}

function barWidth({ width }: Frame): number {
  return Math.min(28, Math.floor(width / 4));
}

function agentsRow(frame: Frame): Row {
  const { census, shortfall: { droppedItemCount } } = frame.state;
  const dropped = droppedItemCount ? [span(`  ${counted(droppedItemCount, "item")} dropped`, "red")] : [];
  const done = span(` ${census.done}/${census.total} agents  `);
  return [span("  "), ...censusBar(census, barWidth(frame)), done, ...censusRow(census, !!frame.ending), ...dropped];
}

function limitRow(frame: Frame, name: string, spent: number, limit: number | null | undefined, unit: string): Row[] {
  if (!limit) return [];
  const share = spent / limit;
  const style = share >= 1 ? "red" : share >= 0.8 ? "yellow" : "cyan";
  return [[
    span("  "),
    ...bar([[spent, style]], limit, barWidth(frame)),
    span(` ${Math.floor(share * 100)}% of ${name}  `),
    span(`${compactCount(spent)} of ${compactCount(limit)} ${unit}`, "dim"),
  ]];
}

function commandRows({ state: { commands: { total, ended, running } }, ending }: Frame): Row[] {
  const names = (ending ? [] : running).map(({ label, worktree }) =>
    worktree === null ? label : `${label} in ${worktree}`
  );
  return total ? [[span(`  ${ended}/${total} commands  `), span(names.join(" · "), "cyan")]] : [];
}

function alertRows({ state: { start, isPaused, waitingUntil, questions }, ending, now }: Frame): Row[] {
  if (ending) return [];
  const wait = Date.parse(waitingUntil ?? "") - now;
  return [
    waitingUntil && `At a usage limit: trying again ${wait > 0 ? `in ${countdown(wait)}` : "now"}`,
    isPaused && "Paused: running agents finish, and no other starts",
    ...questions.slice(0, 2).flatMap((
      { question, answerCommand },
    ) => [`Asks: ${preview(question)}`, `${answerCommand} VALUE`]),
    start.drift && `Drift: ${start.drift}`,
  ].flatMap((alert) => alert ? [[span(`  ${alert}`, "yellow")]] : []);
}

/** The rows about the whole run, most important first. */
export function headerRows(frame: Frame): Row[] {
  const { start: { budget, maxTokens }, budgetSpent, cost, quota } = frame.state;
  return [
    titleRow(frame),
    agentsRow(frame),
    ...limitRow(frame, "budget", budgetSpent, budget, "output tokens"),
    ...limitRow(frame, "limit", freshTokens(cost.total), maxTokens, "uncached and output tokens"),
    ...commandRows(frame),
    ...alertRows(frame),
    // Once the run has ended, its last event says this.
    ...quotaLines(frame.ending ? [] : quota).map((line) => [span(`  ${line}`, "dim")]),
  ];
}
