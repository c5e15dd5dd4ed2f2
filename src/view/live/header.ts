import { counted } from "../../base/text.ts";
import { clockTime, compactCount, countdown } from "../format.ts";
import { bar, censusBar, censusOf, censusRow } from "./census.ts";
import { type Frame, spinner } from "./frame.ts";
import { clip, dotted, type Row, type Span, span, spread, type Style } from "./row.ts";
import type { RunEnding } from "./state.ts";

const ENDINGS: Record<RunEnding, [sign: string, words: string, style: Style]> = {
  completed: ["✓", "completed", "green"],
  partial: ["!", "partial result", "yellow"],
  failed: ["✗", "failed", "red"],
  cancelled: ["■", "cancelled", "yellow"],
  died: ["✗", "worker died", "red"],
};

function status(frame: Frame): [sign: Span, words: Span] {
  const { end, isCancelling, isPaused, limitEndsAt } = frame.state;
  if (end) {
    const [sign, words, style] = ENDINGS[end.how];
    return [span(sign, style), span(words, style)];
  }
  if (isCancelling) return [spinner(frame), span("cancelling", "yellow")];
  if (isPaused) return [span("‖", "yellow"), span("paused", "yellow")];
  return limitEndsAt ? [span("‖", "yellow"), span("waiting", "yellow")] : [spinner(frame), span("running", "cyan")];
}

function titleRow(frame: Frame): Row {
  const { state: { started, retry, tokens, earlierAttemptTokens, firstEventAt }, width, now } = frame;
  const [sign, words] = status(frame);
  const name = clip([span(started?.workflowName ?? "", "bold")], Math.max(4, width / 2 - words.width - 4));
  const left = [sign, span(" "), ...name, span("  ")];
  const totals = [
    width >= 56 && span(`${compactCount(earlierAttemptTokens + tokens)} tokens`),
    span(clockTime(now - (firstEventAt ?? now))),
  ];
  const attempt = retry && span(`retry ${retry.index} of ${retry.limit}`, "yellow");
  return spread([...left, ...dotted([words, attempt])], dotted(totals), width);
}

function barWidth({ width }: Frame): number {
  return Math.min(28, Math.floor(width / 4));
}

function agentsRow(frame: Frame): Row {
  const { agents, end, droppedItemCount } = frame.state;
  const census = censusOf(agents.values());
  const dropped = droppedItemCount ? [span(`  ${counted(droppedItemCount, "item")} dropped`, "red")] : [];
  const done = span(` ${census.done}/${census.total} agents  `);
  return [span("  "), ...censusBar(census, barWidth(frame)), done, ...censusRow(census, !!end), ...dropped];
}

function budgetRow(frame: Frame): Row | undefined {
  const { started, budgetSpent } = frame.state;
  if (!started?.budget) return undefined;
  const share = budgetSpent / started.budget;
  const style = share >= 1 ? "red" : share >= 0.8 ? "yellow" : "cyan";
  return [
    span("  "),
    ...bar([[budgetSpent, style]], started.budget, barWidth(frame)),
    span(` ${Math.floor(share * 100)}% of budget  `),
    span(`${compactCount(budgetSpent)} of ${compactCount(started.budget)} output tokens`, "dim"),
  ];
}

function alertRows({ state: { started, end, isPaused, limitEndsAt }, now }: Frame): Row[] {
  if (end) return [];
  const wait = (limitEndsAt ?? 0) - now;
  return [
    limitEndsAt && `At a usage limit: trying again ${wait > 0 ? `in ${countdown(wait)}` : "now"}`,
    isPaused && "Paused: running agents finish, and no other starts",
    started?.drift && `Drift: ${started.drift}`,
  ].flatMap((alert) => alert ? [[span(`  ${alert}`, "yellow")]] : []);
}

/** The rows about the whole run, most important first. */
export function headerRows(frame: Frame): Row[] {
  const budget = budgetRow(frame);
  return [titleRow(frame), agentsRow(frame), ...budget ? [budget] : [], ...alertRows(frame)];
}
