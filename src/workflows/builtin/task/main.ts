import type { AnnouncedPhase, ScriptGlobals } from "../../../script/globals.ts";
import { fail, forAll, outcomeOf } from "../outcomes.ts";
import {
  DEFAULT_TASK,
  PLAN,
  type Plan,
  plannerPrompt,
  type Report,
  singlePrompt,
  synthesisPrompt,
  workerPrompt,
} from "./prompts.ts";

declare const agent: ScriptGlobals["agent"];
declare const announcePhasePlan: ScriptGlobals["announcePhasePlan"];
declare const announcePlan: ScriptGlobals["announcePlan"];
declare const phase: ScriptGlobals["phase"];
declare const args: { prompt?: string };

export const meta = {
  name: "task",
  description: "Plan a task of analysis, give it to one agent or to several, and return the answer",
  whenToUse: "A question about the project that may be too broad for one agent",
  dialect: "ultracode",
  phases: [{ title: "Plan", detail: "decide how to divide the task" }],
};

const ANSWER: AnnouncedPhase = {
  id: "answer",
  title: "Answer",
  goal: "Write the answer",
  agents: [{ id: "answer", title: "Answer", label: "answer" }],
};

async function makePlan(task: string): Promise<Plan> {
  phase("Plan");
  const options = { key: "plan", label: "plan", effort: "medium" as const, schema: PLAN };
  const outcome = await outcomeOf(agent<Plan>(plannerPrompt(task), options));
  if ("value" in outcome) return outcome.value;
  return { mode: "single", rationale: "The planner failed, so one agent takes the whole task.", phases: [] };
}

function begin(planned: AnnouncedPhase): void {
  announcePhasePlan(planned);
  phase(planned.title);
}

/** Runs a phase's agents. It can do without some of them, but not without all. */
async function runPhase(task: string, planned: AnnouncedPhase, earlier: Report[]): Promise<Report[]> {
  begin(planned);
  const outcomes = await forAll([...planned.agents], ({ id, title, focus, label }) => {
    const prompt = workerPrompt(task, planned.goal!, { title, focus: focus! }, earlier);
    return outcomeOf(agent(prompt, { key: id, label }));
  });
  const failures = outcomes.flatMap((outcome) => "failure" in outcome ? [outcome.failure] : []);
  if (failures.length === outcomes.length) {
    fail({ code: failures[0]!.code, message: `Every agent of "${planned.title}" failed: ${failures[0]!.message}` });
  }
  return outcomes.map((outcome, at) => ({
    title: planned.agents[at]!.title,
    text: "value" in outcome ? outcome.value : null,
  }));
}

/** The final agent's text, with a closing note if a part of the work failed. */
export async function run(): Promise<string> {
  const task = args.prompt ?? DEFAULT_TASK;
  const plan = await makePlan(task);
  // Progress tells phases apart by title, so each gets its number.
  const phases = (plan.mode === "single" ? [] : plan.phases).map(({ title, goal, agents }, at): AnnouncedPhase => ({
    id: `phase-${at + 1}`,
    title: `${at + 1}. ${title}`,
    goal,
    agents: agents.map((part, index) => {
      const number = `${at + 1}.${index + 1}`;
      return {
        id: `part-${number}`,
        title: part.title.trim() || number,
        focus: part.focus,
        label: `${number} ${part.title}`,
      };
    }),
  }));
  announcePlan({
    mode: phases.length ? "phase_parallel" : "single",
    rationale: plan.rationale,
    phases: [...phases, ANSWER],
  });

  const reports: Report[] = [];
  for (const planned of phases) reports.push(...await runPhase(task, planned, reports));
  begin(ANSWER);
  const prompt = reports.length ? synthesisPrompt(task, reports) : singlePrompt(task);
  const answer = await agent(prompt, { key: "answer", label: "answer" });
  const missing = reports.filter(({ text }) => text === null).map(({ title }) => title);
  return missing.length ? `${answer}\n\nThis answer is partial. These parts failed: ${missing.join("; ")}.` : answer;
}
