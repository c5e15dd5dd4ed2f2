import type { ScriptGlobals } from "../../../script/globals.ts";
import {
  builderPrompt,
  type Check,
  DEFAULT_CRITERION,
  type Goal,
  type Round,
  verdictOn,
  verifierPrompt,
} from "./prompts.ts";

declare const agent: ScriptGlobals["agent"];
declare const log: ScriptGlobals["log"];
declare const phase: ScriptGlobals["phase"];
declare const args: { task: string; criteria?: string | string[]; maxRounds?: number };

export const meta = {
  name: "goal",
  description: "Have a builder change the project in rounds until a separate verifier finds that the criteria hold",
  whenToUse: "A change whose success can be checked by running something. Needs --agent-file-write workspace",
  dialect: "ultracode",
  needs: ["write"],
  phases: [
    { title: "Build", detail: "work towards the criteria" },
    { title: "Verify", detail: "run the checks independently" },
  ],
};

const DEFAULT_ROUNDS = 5;

/** What `goal` returns. */
export interface GoalResult {
  converged: boolean;
  summary: string;
  rounds: number;
  /** The last verifier's findings. */
  criteria: Check[];
  history: Round[];
}

async function playRound(goal: Goal, earlier: Round[]): Promise<Round> {
  const round = earlier.length + 1;
  phase("Build");
  const report = await agent(builderPrompt(goal, earlier), { key: `build:${round}` });
  phase("Verify");
  const options = { key: `verify:${round}`, schema: verdictOn(goal) };
  const verdict = await agent<Record<string, Omit<Check, "criterion">>>(verifierPrompt(goal), options);
  return {
    round,
    report,
    checks: goal.criteria.map((criterion, at) => ({ criterion, ...verdict[`criterion${at + 1}`]! })),
  };
}

/** Builds and verifies until every criterion is met or the rounds run out. An agent that fails fails the run. */
export async function run(): Promise<GoalResult> {
  const { task, criteria = DEFAULT_CRITERION, maxRounds = DEFAULT_ROUNDS } = args;
  const goal = { task, criteria: [criteria].flat() };
  const history: Round[] = [];
  while (true) {
    const latest = await playRound(goal, history);
    history.push(latest);
    const { round, checks } = latest;
    const met = checks.filter((check) => check.met).length;
    const converged = met === checks.length;
    const score = `${met} of ${checks.length} criteria met after round ${round}.`;
    if (!converged && round < maxRounds) {
      log(score);
      continue;
    }
    const summary = converged
      ? `Converged: ${score}`
      : `Did not converge: ${score} The changes so far are in the files. Resume with a larger maxRounds to go on.`;
    log(summary);
    return { converged, summary, rounds: round, criteria: checks, history };
  }
}
