import * as z from "zod";
import { LAUNCH_INPUT, LAUNCHES, type Tool, tool } from "./tool.ts";

const MAX_TIMEOUT_SECONDS = 24 * 86_400;

const start = tool({
  name: "process_start",
  description: "Run a finite local command that may take over a minute (build, tests, data job) in the background. " +
    "It runs in this conversation's sandbox, outlives the session, and wakes this conversation when it ends: " +
    "after the call, end your turn. Not for quick commands, servers, anything interactive, or what needs an " +
    "escalation. It has your shell's variables and no stdin. Commands are stored: put no secret in one.",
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
  run: async (input, caller) => (await import("./process-launch.ts")).startProcess(input, caller),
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
  run: async (input, caller) => (await import("./process-launch.ts")).rerunProcess(input, caller),
});

/** The tools that start process jobs. */
export const PROCESS_TOOLS: Tool[] = [start, rerun];
