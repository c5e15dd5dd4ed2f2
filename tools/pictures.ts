// Makes docs/images from the built program, on the real Codex with a scripted model. It needs tmux and Chromium.
//
//   deno run -A tools/pictures.ts
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import which from "which";
import { shellCommand } from "../src/base/text.ts";
import { commitFiles, until } from "../tests/support/scratch.ts";
import { ACCEPT, CLI, createWorld, REPOSITORY } from "../tests/support/world.ts";
import type { ModelRequest, Reply } from "./scripted-model.ts";

const FINDINGS: Record<string, string> = {
  auth: "Reset tokens never expire",
  billing: "Refunds skip the owner check",
  orders: "Order ids are guessable",
  search: "The sort key is pasted into SQL",
  uploads: "No findings",
  webhooks: "Signatures are compared with ==",
  admin: "No findings",
  reports: "",
};

const SCRIPT = `export const meta = {
  name: "api-audit",
  description: "Audit each module for missing access checks",
  phases: ["Map", "Audit", "Verify", { title: "Report", detail: "Rank what was confirmed" }],
};
phase("Map");
await parallel(["routes", "sign-in"].map((label) => () => agent("Map the " + label, { label })));
if (!args.modules) throw new Error("Name the modules.");
const verdicts = await pipeline(
  args.modules,
  (name) => agent("Audit src/" + name, { label: "audit " + name, phase: "Audit" }),
  (finding, name) => finding && finding !== "No findings" && (log(name + ": " + finding),
    agent("Try to refute this in src/" + name + ": " + finding, { label: "verify " + name, phase: "Verify" })),
);
return agent("Rank these: " + verdicts.filter(Boolean).join("; "), { label: "rank", phase: "Report" });`;

const plan = { usedPercent: 31, resetsAt: Date.now() + 3 * 3_600_000 };

function play({ prompt, outputs }: ModelRequest): Reply {
  const name = /src\/(\w+)/.exec(prompt)?.[1];
  const [fresh, cached] = [7000 + 90 * prompt.length, 9000 * outputs.length];
  const usage = {
    input_tokens: fresh + cached,
    input_tokens_details: { cached_tokens: cached },
    output_tokens: 900,
    output_tokens_details: { reasoning_tokens: 600 },
    total_tokens: fresh + cached + 900,
  };
  plan.usedPercent += 0.25;
  const say = (text: string): Reply => ({ kind: "say", text, usage });
  if (prompt.startsWith("Rank")) return say("Five findings; the SQL injection in search comes first.");
  if (!name) {
    return say(prompt.includes("routes") ? "42 routes in 8 modules" : "Sessions, API keys and signed webhooks");
  }
  if (!outputs.length) return { kind: "run", command: `grep -n -A8 handler src/${name}/routes.ts`, usage };
  if (!FINDINGS[name]) {
    return { kind: "http", status: 400, error: { code: "context_length_exceeded", message: "Too long" } };
  }
  return say(prompt.startsWith("Audit") ? FINDINGS[name] : `Confirmed: ${FINDINGS[name]}`);
}

function latency(prompt: string): number {
  return /billing|webhooks|refute/.test(prompt) ? 5000 : 1000 + 130 * (prompt.length % 7);
}

const COLOURS: Record<string, string> = { 31: "#ff7b86", 32: "#5fd7a0", 33: "#f2c55c", 34: "#8fb0ff", 36: "#5fd0e8" };

/** A screen of tmux as a page. Each character has a cell, since a font may lack the spinner. */
function pageOf(screen: string): string {
  let [colour, weight] = ["", ""];
  const cells = screen.trimEnd().split("\u001b[").map((piece, index) => {
    const [, codes = "", text = piece] = index ? /^([\d;]*)m(.*)$/s.exec(piece)! : [];
    for (const code of codes.split(";")) {
      if (code === "0" || code === "39" || COLOURS[code]) colour = COLOURS[code] ? `color:${COLOURS[code]};` : "";
      if (/^(0|1|2|22)$/.test(code)) weight = code === "1" ? "font-weight:bold" : code === "2" ? "opacity:.55" : "";
    }
    return text.replace(/./gu, (one) => `<span style="${colour}${weight}">&#${one.codePointAt(0)};</span>`);
  });
  return `<style>span { display: inline-block; width: 1ch }</style>
    <pre style="width: max-content; padding: 24px; background: #15191e; color: #e6e8eb; font: 14px/1.45 'DejaVu Sans Mono'">${
    cells.join("")
  }</pre>`;
}

await using world = await createWorld({ script: play, latency, quota: () => ({ ...plan }) });
const modules = Object.keys(FINDINGS);
commitFiles(world.project, Object.fromEntries(modules.map((name) => [`src/${name}/routes.ts`, "get('/', handler)\n"])));

// The first attempt fails, so that the second has agents to reuse.
const { runId } = await world.run("--script", SCRIPT, "--args", "{}", "--max-tokens", "400k");
const resume = ["--resume-from-run-id", runId, "--args", JSON.stringify({ modules }), "--agent-concurrency", "6"];
const { jobId } = (await world.cli("run", ACCEPT, ...resume)).json;

const tmux = (...words: string[]): string =>
  execFileSync("tmux", ["-u", "-S", join(world.root, "tmux"), ...words], {
    env: { ...world.env, LANG: "C.UTF-8" },
    encoding: "utf8",
  });
tmux("new-session", "-d", "-x", "110", "-y", "30", shellCommand(["node", CLI, "watch", jobId]));
await until("verifiers are at work", () => /verify auth +grep/.test(tmux("capture-pane", "-p")));
const screen = tmux("capture-pane", "-p", "-e");
await world.cli("wait", jobId);
const { reportPath } = (await world.cli("report", jobId)).json;

await using browser = await chromium.launch({ executablePath: which.sync("chromium") });
const page = await browser.newPage({ viewport: { width: 1100, height: 1665 }, deviceScaleFactor: 1.5 });
await page.setContent(pageOf(screen));
await page.locator("pre").screenshot({ path: join(REPOSITORY, "docs/images/watch.png") });
await page.goto(pathToFileURL(reportPath).href);
await page.screenshot({ path: join(REPOSITORY, "docs/images/report.png") });
