import process from "node:process";
import { z } from "zod";
import { invalidInput } from "../../base/errors.ts";
import { looksSecret } from "../../confinement/variables.ts";
import { findProcessDirectory } from "../../jobs/process/find.ts";
import { type ProcessSpec, readProcessRecord } from "../../jobs/process/record.ts";
import { type ProcessLaunch, rerunProcessJob, startProcessJob } from "../../jobs/process/start.ts";
import type { JobRecord } from "../../jobs/process/view.ts";
import type { LaunchFlags } from "../../relay/register.ts";
import { checkRules } from "../rules.ts";
import { directoryWithinRoots, type McpCaller, refuseSubagent } from "./caller.ts";
import { afterLaunch, bounded, LAUNCH_INPUT, LAUNCHES, type Tool, tool } from "./tool.ts";

const SHELLS = { "argv": [], "bash": ["bash", "-c"], "posix-sh": ["sh", "-c"] };
const MAX_TIMEOUT_SECONDS = 24 * 86_400;

/** The server holds credentials only for the sake of workflows' agents, so a command gets none. */
function jobEnvironment(): ProcessLaunch["env"] {
  return Object.fromEntries(
    Object.entries(process.env).filter(([name, value = ""]) => !looksSecret(name, value)),
  );
}

async function checkedLaunch(
  { argv, execution }: Pick<ProcessSpec, "argv" | "execution">,
  flags: LaunchFlags,
  caller: McpCaller,
): Promise<ProcessLaunch> {
  await checkRules([...SHELLS[execution], ...argv], caller.cwd, caller.codex());
  const codexCommand = caller.codex();
  const confinement = { codexExecutable: codexCommand, sandboxState: caller.sandboxState };
  return { env: jobEnvironment(), caller: caller.thread, flags, codexCommand, confinement };
}

function launchReply(caller: McpCaller, record: JobRecord): object {
  const { job } = record;
  const next = job.completedAt ? "The job has ended already. Read it with job_result." : afterLaunch(caller, job);
  return { ...bounded(record), next };
}

const start = tool({
  name: "process_start",
  description: "Run a finite local command that may take over a minute (build, tests, data job) in the background. " +
    "It runs in this conversation's sandbox, outlives the session, and wakes this conversation when it ends: " +
    "after the call, end your turn. Not for quick commands, servers or anything interactive. It has no stdin and " +
    "few environment variables; set any that it needs with `env NAME=value`. Commands are stored: put no secret in one.",
  annotations: LAUNCHES,
  input: z.strictObject({
    argv: z.array(z.string()).min(1).describe('The program and its arguments, such as ["make", "test"]'),
    shell: z.boolean().optional().describe("argv is one line for bash, with pipes, && or redirection"),
    name: z.string().optional().describe("A short label"),
    cwd: z.string().optional().describe("A directory in the workspace. Default: this conversation's"),
    critical: z.boolean().optional().describe("Interrupting it does harm, as with a migration"),
    timeoutSeconds: z.number().positive().max(MAX_TIMEOUT_SECONDS).optional().describe("Stop and fail it after this"),
    ...LAUNCH_INPUT,
  }),
  async run({ argv, shell, name, cwd: asked, critical, timeoutSeconds, ...flags }, caller): Promise<object> {
    refuseSubagent(caller);
    if (!argv[0]!.trim()) throw invalidInput("argv must begin with a program.");
    const command = { argv, execution: shell ? "bash" as const : "argv" as const };
    const cwd = directoryWithinRoots(caller, asked);
    const timeoutMs = timeoutSeconds && Math.ceil(timeoutSeconds * 1000);
    const launch = await checkedLaunch(command, flags, caller);
    return launchReply(
      caller,
      await startProcessJob({ ...command, cwd, name: name || null, critical, timeoutMs }, launch),
    );
  },
});

const rerun = tool({
  name: "process_rerun",
  description: "Run an ended process job's command again, as a new job in this conversation's sandbox. " +
    "Only when the user asks. Then end your turn.",
  annotations: LAUNCHES,
  input: z.strictObject({
    id: z.string().describe("The ended job"),
    force: z.boolean().optional().describe("Needed for a critical job, and only with the user's explicit approval"),
    ...LAUNCH_INPUT,
  }),
  async run({ id, force, ...flags }, caller): Promise<object> {
    refuseSubagent(caller);
    const record = readProcessRecord(findProcessDirectory(id));
    directoryWithinRoots(caller, record.cwd);
    return launchReply(caller, await rerunProcessJob(record.id, await checkedLaunch(record, flags, caller), force));
  },
});

/** The tools that start process jobs. */
export const PROCESS_TOOLS: Tool[] = [start, rerun];
