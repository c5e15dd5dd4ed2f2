import process from "node:process";
import { invalidInput } from "../../base/errors.ts";
import { looksSecret } from "../../confinement/variables.ts";
import { findProcessDirectory } from "../../jobs/process/find.ts";
import { type ProcessSpec, readProcessRecord } from "../../jobs/process/record.ts";
import { type ProcessLaunch, rerunProcessJob, startProcessJob } from "../../jobs/process/start.ts";
import type { JobRecord } from "../../jobs/process/view.ts";
import type { LaunchFlags } from "../../relay/register.ts";
import { checkRules } from "../rules.ts";
import { directoryWithinRoots, type McpCaller, refuseSubagent } from "./caller.ts";
import { shellVariablesOf } from "./shell-variables.ts";
import { afterLaunch, bounded } from "./tool.ts";

const SHELLS = { "argv": [], "bash": ["bash", "-c"], "posix-sh": ["sh", "-c"] };

/** The server holds credentials only for the sake of workflows' agents. A command gets those that its shell has. */
function launcherEnvironment(): ProcessLaunch["env"] {
  return Object.fromEntries(Object.entries(process.env).filter(([name, value = ""]) => !looksSecret(name, value)));
}

async function launchAs(
  caller: McpCaller,
  { argv, execution }: Pick<ProcessSpec, "argv" | "execution">,
  flags: LaunchFlags,
  start: (launch: ProcessLaunch) => Promise<JobRecord>,
): Promise<object> {
  const codexCommand = caller.codex();
  await checkRules([...SHELLS[execution], ...argv], caller.cwd, codexCommand);
  const { variables, warning } = await shellVariablesOf(caller) ?? {};
  const confinement = { codexExecutable: codexCommand, sandboxState: caller.sandboxState, variables };
  const record = await start({ env: launcherEnvironment(), caller: caller.thread, flags, codexCommand, confinement });
  const { job } = record;
  const next = job.completedAt ? "The job has ended already. Read it with job_result." : afterLaunch(caller, job);
  return { ...bounded(record), warning, next };
}

interface StartInput extends LaunchFlags {
  argv: string[];
  shell?: boolean;
  name?: string;
  cwd?: string;
  critical?: boolean;
  timeoutSeconds?: number;
}

/** `process_start` */
export async function startProcess(input: StartInput, caller: McpCaller): Promise<object> {
  const { argv, shell, name, cwd: asked, critical, timeoutSeconds, ...flags } = input;
  refuseSubagent(caller);
  if (!argv[0]!.trim()) throw invalidInput("argv must begin with a program.");
  const request = {
    argv,
    execution: shell ? "bash" as const : "argv" as const,
    cwd: directoryWithinRoots(caller, asked),
    name: name || null,
    critical,
    timeoutMs: timeoutSeconds && Math.ceil(timeoutSeconds * 1000),
  };
  return await launchAs(caller, request, flags, (launch) => startProcessJob(request, launch));
}

/** `process_rerun` */
export async function rerunProcess(
  input: LaunchFlags & { id: string; force?: boolean },
  caller: McpCaller,
): Promise<object> {
  const { id, force, ...flags } = input;
  refuseSubagent(caller);
  const record = readProcessRecord(findProcessDirectory(id));
  directoryWithinRoots(caller, record.cwd);
  return await launchAs(caller, record, flags, (launch) => rerunProcessJob(record.id, launch, force));
}
