import { createHash } from "node:crypto";
import { PRODUCT } from "../../base/product.ts";
import { shellCommand } from "../../base/text.ts";
import { isFailure, type Start } from "../../journal/entries.ts";
import { questionOf } from "../../journal/questions.ts";
import { storedResult } from "../../journal/values.ts";
import type { ExecResult } from "../../script/globals.ts";
import { criticalPath, type RunAccount } from "../account.ts";
import { clockTime, compactCount, describeGrants, readable } from "../format.ts";
import { commandRefOf, verdictsOf } from "../narrator.ts";
import { TimeScale } from "./charts.ts";
import { costSection, criticalSection, tokensSection, totals } from "./costs.ts";
import { type Content, element, type Markup, section, tag, Texts } from "./markup.ts";
import styleText from "./report.css" with { type: "text" };
import scriptText from "./report.js" with { type: "text" };
import { timelineSection } from "./timeline.ts";
import { banners, type Verdict, verdictOf } from "./verdict.ts";

/** One of the page's own two files, with the hash that lets it run. A browser hashes it with plain line feeds. */
function ownCode(text: string): Markup & { hash: string } {
  const html = text.replaceAll("\r\n", "\n");
  return { html, hash: `'sha256-${createHash("sha256").update(html).digest("base64")}'` };
}

const LISTED_COMMANDS = 1000;
const [STYLE, SCRIPT] = [ownCode(styleText), ownCode(scriptText)];
const POLICY = `default-src 'none'; style-src ${STYLE.hash}; script-src ${SCRIPT.hash}; img-src data:; ` +
  "base-uri 'none'; form-action 'none'";

function head(start: Start, { title }: Verdict): Markup {
  return tag(
    "head",
    element("meta", { charset: "utf-8" }),
    element("meta", { "http-equiv": "Content-Security-Policy", content: POLICY }),
    element("meta", { name: "viewport", content: "width=device-width, initial-scale=1" }),
    // Else a browser asks whatever serves the page for an icon.
    element("link", { rel: "icon", href: "data:," }),
    tag("title", `${start.workflowName}: ${title}`),
    tag("style", STYLE),
  );
}

function masthead(start: Start, { tone, title }: Verdict): Markup {
  const { workflowName, runId, at, attemptIndex, runtime: { model, reasoningEffort, budget } } = start;
  const facts = [
    `${new Date(at).toISOString().slice(0, 16).replace("T", " ")} UTC`,
    model && `${model} at ${reasoningEffort} effort`,
    budget && `budget ${compactCount(budget)} output tokens`,
    attemptIndex > 0 && `attempt ${attemptIndex + 1}`,
    runId,
  ];
  return tag(
    "header",
    tag("div.title", tag("h1", workflowName), tag(`span.pill.${tone}`, title)),
    tag("p.facts", facts.filter(Boolean).join(" · ")),
  );
}

function resultSection({ state }: RunAccount, texts: Texts, { tone }: Verdict): Content {
  const { end } = state.attempt;
  if (end?.kind !== "workflow.run.completed") return undefined;
  const caption = `What the script returned${tone === "good" ? "" : ", with the shortfalls above"}`;
  const command = shellCommand(["cat", end.resultPath]);
  return section("result", "Result", texts.block(caption, readable(storedResult(state, end)), command));
}

function logSection({ state: { attempt: { start, notes } } }: RunAccount, texts: Texts): Content {
  const lines = notes.flatMap(({ note, at }) =>
    note.kind === "log" ? `${clockTime(at - start.at).padStart(7)}  ${note.message}` : []
  );
  return lines.length > 0 && section("log", "Log", texts.block("From log()", lines.join("\n")));
}

function commandSection({ state }: RunAccount, texts: Texts): Content {
  const { commands } = state.attempt;
  const items = commands.slice(0, LISTED_COMMANDS).map((call) => {
    const [{ label, command, worktree }, { ending }] = [commandRefOf(call), call.step];
    const result = ending && !isFailure(ending) ? storedResult(state, ending) as unknown as ExecResult : undefined;
    const end = !result ? "unfinished" : result.timedOut ? "timed out" : `exit ${result.exitCode}`;
    const title = `${label}${worktree === null ? "" : ` in ${worktree}`}: ${end}${call.isReplayed ? ", reused" : ""}`;
    return tag("details", tag("summary", title), texts.block(command, result ? result.stdout + result.stderr : ""));
  });
  const more = commands.length - items.length;
  return items.length > 0 &&
    section("commands", "Commands", items, more > 0 && tag("p.note", `${more} more are not listed.`));
}

function questionSection({ state }: RunAccount, texts: Texts): Content {
  const items = state.attempt.questions.slice(0, LISTED_COMMANDS).map((call) => {
    const [{ questionId, question }, { stage, step: { ending } }] = [questionOf(call), call];
    const answer = stage === "open" || isFailure(ending!) ? "None." : readable(storedResult(state, ending!));
    return tag("div.texts", texts.block(questionId, question), texts.block("Answer", answer));
  });
  return items.length > 0 && section("questions", "Questions", items);
}

function worktreeSection({ state }: RunAccount): Content {
  const items = Object.entries(verdictsOf(state)).filter(([, names]) => names.length)
    .map(([verdict, names]) => tag("li", `${verdict}: ${names.join(", ")}`));
  return items.length > 0 && section("worktrees", "Worktrees", tag("ul", items));
}

function footer(start: Start): Markup {
  const origin = start.resumes ? ` It resumes ${start.resumes.runId}.` : "";
  return tag("footer", tag("p", describeGrants(start.runtime.grants)), tag("p", `Run by ${PRODUCT}.${origin}`));
}

/** A run as one HTML page that needs nothing else. */
export function renderReport(run: RunAccount): string {
  const { start } = run.state.attempt;
  const verdict = verdictOf(run);
  const path = criticalPath(run);
  const texts = new Texts();
  // These two come first for the page's room, though they stand last.
  const [log, result] = [logSection(run, texts), resultSection(run, texts, verdict)];
  const main = tag(
    "main",
    banners(run, verdict),
    totals(run),
    tag("div.pair", criticalSection(run, path), tokensSection(run)),
    costSection(run),
    timelineSection({ run, texts, scale: new TimeScale(run), critical: new Set(path) }),
    questionSection(run, texts),
    commandSection(run, texts),
    worktreeSection(run),
    result,
    log,
  );
  const body = tag(
    "body",
    masthead(start, verdict),
    main,
    footer(start),
    element("script", { type: "module" }, SCRIPT),
  );
  return `<!doctype html>\n${element("html", { lang: "en" }, head(start, verdict), body).html}\n`;
}
