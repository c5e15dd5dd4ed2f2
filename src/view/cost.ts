// What a run has cost, and where its plan stands, in words.
import { counted, preview } from "../base/text.ts";
import { windowName } from "../journal/spend.ts";
import type { Cost, QuotaUse, Tokens } from "../journal/terms.ts";
import { compactCount } from "./format.ts";

const LISTED_ROWS = 20;

/** Each kind of token, and what people call it. */
export const TOKEN_KINDS: [kind: Exclude<keyof Tokens, "unknownResponses">, name: string][] = [
  ["uncached", "uncached"],
  ["cacheWritten", "cache-written"],
  ["cached", "cached"],
  ["output", "output"],
  ["reasoning", "reasoning"],
];

/** A model, with its provider unless that is the run's. */
export function modelName({ provider, model }: { provider?: string | null; model: string }): string {
  return provider ? `${model} of ${provider}` : model;
}

/** What is missing from some counts, if anything is. */
export function unknownPhrase({ unknownResponses }: Tokens): string | undefined {
  return unknownResponses ? `${counted(unknownResponses, "response")} of unknown cost` : undefined;
}

/** The kinds that are not zero, on one line. Empty if nothing was spent. */
function tokensPhrase(tokens: Tokens): string {
  const counts = TOKEN_KINDS.flatMap(([kind, name]) => tokens[kind] ? `${compactCount(tokens[kind])} ${name}` : []);
  return [counts.join(", ").replace(/.$/, "$& tokens"), unknownPhrase(tokens)].filter(Boolean).join(", and ");
}

/** The total, and then each model and phase where there is more than one. */
export function costLines({ total, byModel, byPhase }: Cost): string[] {
  if (!byModel.length) return [];
  const rows = (noun: string, named: [string | null, Tokens][]): string[] => [
    ...named.length < 2 ? [] : named.slice(0, LISTED_ROWS)
      .map(([name, tokens]) =>
        `Cost of ${name === null ? `no ${noun}` : `${noun} ${preview(name, 60)}`}: ${tokensPhrase(tokens)}`
      ),
    ...named.length > LISTED_ROWS ? [`The report has ${counted(named.length - LISTED_ROWS, `more ${noun}`)}`] : [],
  ];
  return [
    `Cost of all attempts${byModel.length === 1 ? `, on ${preview(modelName(byModel[0]!), 60)}` : ""}: ${
      tokensPhrase(total)
    }`,
    ...rows("model", byModel.map((row) => [modelName(row), row])),
    ...rows("phase", byPhase.map((row) => [row.phase, row])),
  ];
}

/** One line for each window of the plan. */
export function quotaLines(windows: QuotaUse[]): string[] {
  return windows.map((window) => {
    const { usedPercent, movedPercent, resetsAt } = window;
    const reset = resetsAt ? `, resets ${new Date(resetsAt).toISOString().slice(0, 16).replace("T", " ")} UTC` : "";
    const moved = `+${Math.round(movedPercent)} during this run`;
    return `Plan: ${preview(windowName(window), 60)} ${Math.round(usedPercent)}% used (${moved})${reset}`;
  });
}
