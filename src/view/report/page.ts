import { createHash } from "node:crypto";
import { PRODUCT } from "../../base/product.ts";
import { shellCommand } from "../../base/text.ts";
import { clockTime, compactCount, describeGrants, readable } from "../format.ts";
import type { RunAccount } from "../stored/account.ts";
import { TimeScale } from "./charts.ts";
import { criticalSection, tokensSection, totals } from "./costs.ts";
import { criticalPath } from "./critical-path.ts";
import { type Content, element, type Markup, section, tag, Texts } from "./markup.ts";
import styleText from "./report.css" with { type: "text" };
import scriptText from "./report.js" with { type: "text" };
import { banners } from "./shortfalls.ts";
import type { ReportSource } from "./source.ts";
import { timelineSection } from "./timeline.ts";
import { type Verdict, verdictOf } from "./verdict.ts";

/** One of the page's own two files, with the hash that lets it run. A browser hashes it with plain line feeds. */
function ownCode(text: string): Markup & { hash: string } {
  const html = text.replaceAll("\r\n", "\n");
  return { html, hash: `'sha256-${createHash("sha256").update(html).digest("base64")}'` };
}

const [STYLE, SCRIPT] = [ownCode(styleText), ownCode(scriptText)];
const POLICY = `default-src 'none'; style-src ${STYLE.hash}; script-src ${SCRIPT.hash}; img-src data:; ` +
  "base-uri 'none'; form-action 'none'";

function head({ start }: RunAccount, { title }: Verdict): Markup {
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

function masthead({ start, runId }: RunAccount, { tone, title }: Verdict): Markup {
  const { workflowName, recordedAt, attemptIndex, runtime: { model, reasoningEffort, budget } } = start;
  const facts = [
    `${recordedAt.slice(0, 16).replace("T", " ")} UTC`,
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

function resultSection({ run: { end }, readResult }: ReportSource, texts: Texts, { tone }: Verdict): Content {
  if (end?.kind !== "workflow.run.completed") return undefined;
  const caption = `What the script returned${tone === "good" ? "" : ", with the shortfalls above"}`;
  const command = shellCommand(["cat", end.resultPath]);
  return section("result", "Result", texts.block(caption, readable(readResult(end)), command));
}

function logSection({ run, notes }: ReportSource, texts: Texts): Content {
  const lines = notes.flatMap((note) =>
    "message" in note ? `${clockTime(Date.parse(note.at) - run.startedAt).padStart(7)}  ${note.message}` : []
  );
  return lines.length > 0 && section("log", "Log", texts.block("From log(), and notices", lines.join("\n")));
}

function footer({ start }: RunAccount): Markup {
  const origin = start.resumedFromRunId ? ` It resumes ${start.resumedFromRunId}.` : "";
  return tag("footer", tag("p", describeGrants(start.runtime.grants)), tag("p", `Run by ${PRODUCT}.${origin}`));
}

/** A run as one HTML page that needs nothing else. */
export function renderReport(source: ReportSource): string {
  const { run, notes } = source;
  const verdict = verdictOf(run, notes);
  const path = criticalPath(run);
  const texts = new Texts();
  // These two come first for the page's room, though they stand last.
  const [log, result] = [logSection(source, texts), resultSection(source, texts, verdict)];
  const main = tag(
    "main",
    banners(source, verdict),
    totals(run),
    tag("div.pair", criticalSection(run, path), tokensSection(run)),
    timelineSection({ source, texts, scale: new TimeScale(run), critical: new Set(path) }),
    result,
    log,
  );
  const body = tag("body", masthead(run, verdict), main, footer(run), element("script", { type: "module" }, SCRIPT));
  return `<!doctype html>\n${element("html", { lang: "en" }, head(run, verdict), body).html}\n`;
}
