import type { ScriptGlobals } from "../../../script/globals.ts";
import {
  builderPrompt,
  type Check,
  DEFAULT_CRITERION,
  type Goal,
  type GoalResult,
  type Round,
  verdictOn,
  VERIFIER_EDITED,
  verifierPrompt,
} from "./prompts.ts";

declare const agent: ScriptGlobals["agent"];
declare const exec: ScriptGlobals["exec"];
declare const log: ScriptGlobals["log"];
declare const phase: ScriptGlobals["phase"];
declare const args: { task: string; check?: string; criteria?: string | string[]; maxRounds?: number };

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
const CHECK_TIMEOUT_MS = 60 * 60_000;

/** Prints a checksum of the project's files, less what git ignores and what tests leave behind anyway. */
const FINGERPRINT = `
list() {
  if git rev-parse --git-dir >/dev/null 2>&1; then git ls-files -z -mdo --exclude-standard; else find . -type f -print0; fi
}
{
  git ls-files --stage 2>/dev/null
  list | tr '\\0' '\\n' | grep -vE '(^|/)(node_modules|target|__pycache__|\\.[a-z]+_cache|\\.coverage|coverage)(/|$)|\\.log$' | sort -u |
    tr '\\n' '\\0' | xargs -0 cksum /dev/null 2>&1
} | cksum`;

async function fingerprint(key: string): Promise<string> {
  return (await exec(FINGERPRINT, { key, label: "note the project's files", readOnly: true })).stdout;
}

async function runCheck(command: string, round: number): Promise<Check> {
  const { ok, exitCode, stdout, stderr } = await exec(command, {
    key: `check:${round}`,
    label: command,
    timeoutMs: CHECK_TIMEOUT_MS,
  });
  const ending = exitCode === null ? "It timed out." : `It ended with ${exitCode}.`;
  return {
    criterion: `This command passes: ${command}`,
    met: ok,
    evidence: ok ? ending : `${ending}\n${stdout}${stderr}`,
  };
}

async function verify(goal: Goal, round: number, before: string): Promise<Check[]> {
  const options = { key: `verify:${round}`, schema: verdictOn(goal) };
  const verdict = await agent<Record<string, Omit<Check, "criterion">>>(verifierPrompt(goal), options);
  const checks = goal.criteria.map((criterion, at) => ({ criterion, ...verdict[`criterion${at + 1}`]! }));
  return before === await fingerprint(`after:${round}`) ? checks : [...checks, VERIFIER_EDITED];
}

async function playRound(goal: Goal, last: Round | undefined): Promise<[Round, files: string]> {
  const round = (last?.round ?? 0) + 1;
  phase("Build");
  const report = await agent(builderPrompt(goal, last), { key: `build:${round}`, thread: "builder" });
  phase("Verify");
  const checked = goal.check === undefined ? [] : [await runCheck(goal.check, round)];
  const files = await fingerprint(`before:${round}`);
  const checks = checked[0]?.met === false ? checked : [...await verify(goal, round, files), ...checked];
  return [{ round, report, checks }, files];
}

/** Builds and verifies until every criterion is met or the rounds run out. An agent that fails fails the run. */
export async function run(): Promise<GoalResult> {
  const { task, check, criteria = DEFAULT_CRITERION, maxRounds = DEFAULT_ROUNDS } = args;
  const goal = { task, check, criteria: [criteria].flat() };
  const history: Round[] = [];
  let earlierFiles: string | undefined;
  while (true) {
    const [latest, files] = await playRound(goal, history.at(-1));
    // More rounds would buy the same again, so they are played only if the user has asked for them.
    const isStuck = files === earlierFiles && args.maxRounds === undefined;
    earlierFiles = files;
    history.push(latest);
    const { round, checks } = latest;
    const met = checks.filter((check) => check.met).length;
    const converged = met === checks.length;
    const score = `${met} of ${checks.length} criteria met after round ${round}.`;
    if (!converged && !isStuck && round < maxRounds) {
      log(score);
      continue;
    }
    const stuck = isStuck ? ` That round changed no file. The builder said: "${latest.report.slice(0, 500)}"` : "";
    const summary = converged
      ? `Converged: ${score}`
      : `Did not converge: ${score}${stuck} The changes so far are in the files. To go on, resume with --arg maxRounds=${
        Math.min(50, round + DEFAULT_ROUNDS)
      }.`;
    log(summary);
    return { converged, summary, rounds: round, criteria: checks, history };
  }
}
