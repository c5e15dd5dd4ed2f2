// The property behind resume. It runs in a process of its own, since it needs its own state root.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import fc from "fast-check";
import { AgentError } from "../../src/backends/backend.ts";
import { planRun } from "../../src/run/plan/plan.ts";
import { startRun } from "../../src/run/start.ts";
import { jsonLines } from "../support/world.ts";
import { randomScript } from "./random-script.ts";

/** Runs one attempt. Whenever the script is idle, `choose` says which waiting agent or timer finishes next. */
async function attempt(request, choose: (waiting: string[]) => string) {
  const waiting = new Map<string, () => void>();
  const [asked, finished] = [[] as string[], [] as string[]];
  let [directory, undelivered, hasEnded] = ["", 0, false];
  const step = () => {
    if (hasEnded || undelivered > 0 || waiting.size === 0) return;
    const next = choose([...waiting.keys()]);
    const finish = waiting.get(next)!;
    waiting.delete(next);
    finished.push(next);
    finish();
  };
  const backend = {
    prepare: () => Promise.resolve("model"),
    close: () => Promise.resolve(),
    open: ({ label }, observer) =>
      Promise.resolve({
        close: () => Promise.resolve(),
        turn: (prompt) =>
          new Promise<string>((resolve, reject) => {
            asked.push(label);
            waiting.set(label, () => {
              undelivered++;
              // A crash between an agent's spend and its result would rightly change what `budget.spent()` gives.
              observer.usage({ inputTokens: 1, cachedInputTokens: 0, outputTokens: 1, reasoningOutputTokens: 0 });
              if (prompt.startsWith("fail")) reject(new AgentError("terminal", "refused"));
              else resolve(`${label} answers ${prompt}`);
            });
            setTimeout(step);
          }),
      }),
  };
  const plan = await planRun({ ...request, agentConcurrency: "unbounded" }, { hasOwnBackend: true });
  const outcome = await startRun(plan, {
    backend,
    setTimer(fire, delayMs) {
      waiting.set(`timer${delayMs}`, () => (fire(), setTimeout(step)));
      setTimeout(step);
      return () => waiting.delete(`timer${delayMs}`);
    },
    onEvent(event) {
      if (event.event === "workflow.started") directory = event.runDirectory;
      if (!/agent\.(completed|failed)/.test(event.event) || event.cached) return;
      undelivered--;
      setTimeout(step);
    },
  }).outcome;
  hasEnded = true;
  assert.equal(outcome.status, "completed", JSON.stringify(outcome));
  return { result: outcome.result, runId: outcome.runId, journal: join(directory, "journal.jsonl"), asked, finished };
}

/** Leaves the journal as a crash during one of its writes would, and returns the agents that had finished by then. */
function crash(journal: string, where: number) {
  const lines = readFileSync(journal, "utf8").split(/(?<=\n)/);
  let kept = 1 + where % (lines.length - 1);
  if (lines[kept - 1].includes('"workflow.agent.spent"')) kept--;
  const text = lines.slice(0, kept).join("");
  writeFileSync(journal, text + lines[kept].slice(0, where % 3 ? 0 : 40));
  const entries = jsonLines(text);
  const labels = new Map(entries.filter(({ label }) => label).map(({ agentCallKey, label }) => [agentCallKey, label]));
  return entries.filter(({ kind }) => /agent\.(completed|failed)/.test(kind)).map((end) =>
    labels.get(end.agentCallKey)
  );
}

let resumedAgents = 0;
await fc.assert(
  fc.asyncProperty(
    randomScript,
    fc.infiniteStream(fc.nat()),
    fc.array(fc.record({ where: fc.nat(), isEdited: fc.boolean() }), { minLength: 1, maxLength: 3 }),
    fc.constantFrom("disabled", "workspace"),
    async (script, choices, crashes, agentFileWrite) => {
      const grants = { agentFileWrite, nestedWorkflows: "enabled" };
      const whole = await attempt(
        { selector: { script }, ...grants },
        (waiting) => waiting[choices.next().value % waiting.length],
      );
      const inSameOrder = (waiting: string[]) => whole.finished.find((name) => waiting.includes(name))!;
      const paidFor = new Set<string>();
      let last = whole;
      for (const { where, isEdited } of crashes) {
        for (const label of crash(last.journal, where)) paidFor.add(label);
        // An edit that changes no call must cost nothing.
        const selector = isEdited ? { script: `${script} // ${where}` } : undefined;
        last = await attempt({ resumeFromRunId: last.runId, selector, ...grants }, inSameOrder);
        assert.deepEqual(last.asked.filter((label) => paidFor.has(label)), [], "a finished agent ran again");
        assert.deepEqual(last.result, whole.result);
      }
      resumedAgents += paidFor.size;
    },
  ),
  { seed: Number(process.argv[2]), numRuns: Number(process.argv[3]), endOnFailure: true },
);
console.log(JSON.stringify({ resumedAgents }));
