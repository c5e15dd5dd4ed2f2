import { fileURLToPath } from "node:url";
import type { ProgressEvent } from "../src/view/events.ts";
import { type AttemptEnd, startAttached, startByAnswer, startInBackground } from "./attempts.ts";
import { strike } from "./blows.ts";
import type { Dice } from "./dice.ts";
import { checkAgents, checkBuilders, checkWorktrees } from "./paid-work.ts";
import type { Scene } from "./scene.ts";

const SCRIPT = fileURLToPath(new URL("workflow.js.txt", import.meta.url));
const PLAIN_KINDS = ["plain", "plain", "schema", "tool", "long", "claude", "asker"];

function drawChains(name: string, dice: Dice): { label: string; kind: string }[][] {
  const kinds = dice.oneIn(2) ? [...PLAIN_KINDS, "reader", "writer", "builder", "builder", "builder"] : PLAIN_KINDS;
  return Array.from(
    { length: dice.between(2, 3) },
    (_, chain) =>
      Array.from({ length: dice.between(1, 3) }, (_, step) => ({
        label: `${name}.${chain}.${step}`,
        kind: dice.pick(kinds),
      })),
  );
}

/** Runs one workflow through up to three blows, resuming it after each, and checks what it paid for. */
export async function soakWorkflow(scene: Scene, name: string, dice: Dice): Promise<void> {
  const { tally } = scene;
  const chains = drawChains(name, dice);
  const flags = ["--permission", "allow", "--agent-file-write", "enabled", "--agent-providers", "claude"];
  const events: ProgressEvent[] = [];
  const runIds: string[] = [];
  const answered = new Set<string>();
  let end: AttemptEnd | undefined;
  let blowsToGo = dice.between(1, 3);
  do {
    const source = runIds.length
      ? ["--resume-from-run-id", dice.pick(runIds)]
      : ["--script-file", SCRIPT, "--args", JSON.stringify({ chains })];
    const question = end?.questions?.[0];
    tally.did(question ? "answers to a question" : runIds.length ? "resumes" : "workflows started");
    if (question && answered.size === answered.add(question.label).size) {
      tally.fault("questions asked again", question.label);
    }
    const attempt =
      await (question
        ? startByAnswer(scene, [dice.pick(runIds), question.questionId, `yes to ${question.label}`])
        : dice.pick([startAttached, startInBackground])(scene, [...flags, ...source]));
    const isStruck = blowsToGo-- > 0 && await strike(scene, name, attempt, dice.fork(`blow ${blowsToGo}`));
    end = await attempt.end;
    events.push(...end.events);
    runIds.push(...end.events.flatMap(({ event, runId }) => event === "workflow.started" ? [runId!] : []));
    if (!end.answers && !end.questions?.length && !isStruck) {
      return tally.fault("results lost", `${name} failed by itself: ${end.output}`);
    }
  } while (!end.answers || blowsToGo > 0);

  const agents = chains.flat();
  checkAgents(scene, agents.map(({ label }) => label), events, end.answers);
  for (const { label } of agents.filter(({ kind }) => kind === "asker")) {
    if (end.answers[`${label} heard`] !== `yes to ${label}`) tally.fault("results lost", `the answer to ${label}`);
  }
  const writers = agents.filter(({ kind }) => kind === "writer").map(({ label }) => label);
  checkWorktrees(scene, writers, end.events);
  const builders = chains.map((chain) => chain.filter(({ kind }) => kind === "builder").map(({ label }) => label));
  await checkBuilders(scene, builders, events, end.answers);
}
