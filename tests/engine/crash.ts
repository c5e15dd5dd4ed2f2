// The property behind resume. It runs in a process of its own, since it needs its own state root.
import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import fc from "fast-check";
import { AgentError } from "../../src/backends/backend.ts";
import { readRun } from "../../src/journal/reader.ts";
import { planRun } from "../../src/run/plan/plan.ts";
import { startRun } from "../../src/run/start.ts";
import { jsonLines } from "../support/world.ts";
import { randomScript } from "./random-script.ts";

const ONE_TOKEN = { inputTokens: 1, cachedInputTokens: 0, outputTokens: 1, reasoningOutputTokens: 0 };

/** Runs one attempt. Whenever all else is still, `choose` says which waiting agent or timer finishes next. */
async function attempt(request, choose: (waiting: string[]) => string) {
  const waiting = new Map<string, () => void>();
  const [asked, finished] = [[] as string[], [] as string[]];
  const plan = await planRun({ ...request, agentConcurrency: "unbounded" }, { hasOwnBackend: true });
  const step = () => {
    const { total, done, failed } = run.standing()?.census ?? {};
    const agents = [...waiting.keys()].filter((name) => !name.startsWith("timer"));
    if (waiting.size === 0 || agents.length !== total - done - failed) return;
    const next = choose([...waiting.keys()]);
    const finish = waiting.get(next)!;
    waiting.delete(next);
    finished.push(next);
    finish();
  };
  const backend = {
    abilities: { threads: true },
    prepare: () => Promise.resolve("model"),
    close: () => Promise.resolve(),
    open: ({ label, transcript, capabilities }, observer) =>
      Promise.resolve({
        close: () => Promise.resolve(),
        turn: (prompt) =>
          new Promise<string>((resolve, reject) => {
            // As Codex's backend does, it stores a response before it reports its cost, and never asks for it again.
            const hasArrived = transcript.includes(plan.source);
            if (!hasArrived) asked.push(label);
            waiting.set(label, () => {
              if (!hasArrived) {
                const isWriter = prompt.startsWith("write") && capabilities.write === "workspace";
                if (isWriter) writeFileSync(join(request.cwd, `${plan.runId} ${label}`), "");
                observer.item(plan.source);
                observer.usage(ONE_TOKEN);
              }
              if (prompt.startsWith("fail")) reject(new AgentError("terminal", "refused"));
              else resolve(`${label} answers ${prompt}`);
            });
          }),
      }),
  };
  const run = startRun(plan, {
    backend,
    setTimer(fire, delayMs) {
      waiting.set(`timer${delayMs}`, fire);
      return () => waiting.delete(`timer${delayMs}`);
    },
  });
  const stepper = setInterval(step, 1);
  const outcome = await run.outcome.finally(() => clearInterval(stepper));
  assert.equal(outcome.status, "completed", JSON.stringify(outcome));
  return { result: outcome.result, runId: plan.runId, directory: plan.runDirectory, asked, finished };
}

/** Leaves the run and the project as a crash during one of its writes would. Returns the agents that had been paid for. */
function crash({ directory, runId, asked }, cwd: string, where: number) {
  const journal = join(directory, "journal.jsonl");
  const lines = readFileSync(journal, "utf8").split(/(?<=\n)/);
  const kept = 1 + where % (lines.length - 1);
  writeFileSync(journal, lines.slice(0, kept).join("") + lines[kept].slice(0, where % 3 ? 0 : 40));
  const { agents, start } = readRun(directory).attempt;
  const paid = agents.filter(({ paid }) => paid.outputTokens);
  const labels = paid.map(({ step }) => step.agent.label);
  for (const label of asked) if (!labels.includes(label)) rmSync(join(cwd, `${runId} ${label}`), { force: true });
  const file = join(directory, "transcripts", `${start.attemptIndex}.jsonl`);
  const said = existsSync(file) ? readFileSync(file, "utf8").split(/(?<=\n)/) : [];
  const isPaid = (line: string) => paid.some(({ step }) => step.transcriptId === jsonLines(line)[0].transcriptId);
  writeFileSync(file, said.filter(isPaid).join(""));
  counts.betweenResponseAndEnding += paid.filter(({ stage }) => stage === "open").length;
  return labels;
}

/** The script with another prompt at one of its calls. */
function edited(script: string, which: number) {
  const sites = [...script.matchAll(/ask\(\\?"\w+/g)];
  const site = sites[which % sites.length];
  return site
    ? `${script.slice(0, site.index)}${site[0]} anew${script.slice(site.index + site[0].length)}`
    : `${script} `;
}

const counts = { resumedAgents: 0, betweenResponseAndEnding: 0, invalidations: 0, kept: 0 };
await fc.assert(
  fc.asyncProperty(
    randomScript,
    fc.infiniteStream(fc.nat()),
    fc.array(fc.nat(), { minLength: 1, maxLength: 3 }),
    fc.constantFrom("disabled", "workspace", "workspace"),
    fc.option(fc.nat(), { freq: 2 }),
    async (script, choices, crashes, agentFileWrite, edit) => {
      const anyOf = <T>(items: T[]) => items[choices.next().value % items.length];
      const shared = { cwd: mkdtempSync("project-"), agentFileWrite, nestedWorkflows: "enabled" };
      let whole = await attempt({ selector: { script }, ...shared }, anyOf);
      const runIds = [whole.runId];
      if (edit !== null) {
        // It is then this attempt that crashes, with its mix of replayed, stale, kept and new steps.
        const selector = { script: edited(script, edit) };
        whole = await attempt({ resumeFromRunId: whole.runId, selector, ...shared }, anyOf);
        runIds.push(whole.runId);
        counts.invalidations += Number(
          readFileSync(join(whole.directory, "journal.jsonl"), "utf8").includes('"invalidates"'),
        );
        counts.kept += readRun(whole.directory).attempt.kept.length;
      }
      const inSameOrder = (waiting: string[]) => whole.finished.find((name) => waiting.includes(name)) ?? waiting[0];
      const unpaid = new Set(whole.asked);
      let last = whole;
      for (const where of crashes) {
        for (const label of crash(last, shared.cwd, where)) unpaid.delete(label);
        last = await attempt({ resumeFromRunId: anyOf(runIds), ...shared }, inSameOrder);
        runIds.push(last.runId);
        assert.deepEqual(last.asked.filter((label) => !unpaid.has(label)), [], "a response was bought again");
        assert.deepEqual(last.result, whole.result);
      }
      counts.resumedAgents += whole.asked.length - unpaid.size;
    },
  ),
  { seed: Number(process.argv[2]), numRuns: Number(process.argv[3]), endOnFailure: true },
);
console.log(JSON.stringify(counts));
