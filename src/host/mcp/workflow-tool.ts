import * as z from "zod";
import { MAX_DELAY_MS, type ValueType } from "../../base/values.ts";
import { CODEX_SETTINGS, WORKFLOW_SETTINGS } from "../../settings/types.ts";
import type { McpCaller } from "./caller.ts";
import { LAUNCH_INPUT, LAUNCHES, READS, type Tool, tool } from "./tool.ts";

function oneOf<T extends string>(type: ValueType<T>, description: string): z.ZodOptional<z.ZodType<T>> {
  return z.enum(type.completes as T[]).describe(description).optional();
}

const JSON_VALUE = z.union([
  z.record(z.string(), z.unknown()),
  z.array(z.unknown()),
  z.string(),
  z.number(),
  z.boolean(),
]);

const INPUT = z.strictObject({
  name: z.string().optional().describe("A built-in (code-review, task, goal, batch) or a saved workflow"),
  script: z.string().optional().describe("The source of a workflow script"),
  scriptFile: z.string().optional().describe("The path of a workflow script"),
  args: JSON_VALUE.optional().describe("The script's args, as a value and not as JSON text"),
  mode: z.enum(["run", "validate", "dry_run"]).optional().describe("Leave it out: workflow_check does the last two"),
  resumeFromRunId: z.string().optional().describe("Reuse this run's finished agents; alone, or with an edited script"),
  rerun: z.array(z.string().min(1)).optional().describe("With a resume: agents or phases that must run again"),
  cwd: z.string().optional().describe("A root of the workspace. Default: this conversation's directory"),
  model: z.string().min(1).optional(),
  reasoningEffort: oneOf(CODEX_SETTINGS.reasoningEffort, "Of agents that name none"),
  budget: z.union([z.int().positive(), z.literal("none")]).optional().describe(
    "Start no agent once this many output tokens are spent",
  ),
  maxTokens: z.union([z.int().positive(), z.literal("none")]).optional().describe(
    "Stop, resumably, at this much uncached input plus output",
  ),
  maxQuota: z.union([z.int().min(1).max(100), z.literal("none")]).optional().describe(
    "Treat this percentage of the plan's quota as a usage limit",
  ),
  agentTimeout: z.int().min(1000).optional().describe("Fail an agent that works for this many milliseconds"),
  agentConcurrency: z.int().positive().optional().describe("The most agents at once. Default: 16"),
  maxAgents: z.int().positive().optional().describe("The most agents in the run. Default: 1000"),
  timeoutMs: z.int().min(0).max(MAX_DELAY_MS).optional().describe("Fail the run, resumably, after this long"),
  retryLimit: z.int().min(0).optional().describe("Resume a run that fails retryably this many times"),
  agentFileWrite: oneOf(WORKFLOW_SETTINGS.agentFileWrite, "enabled: in their own worktrees. workspace: in the project"),
  agentNetwork: z.union([z.enum(["disabled", "enabled"]), z.array(z.string()).min(1)]).optional()
    .describe("Agents' commands may connect: anywhere, or to these hosts"),
  agentRead: z.array(z.string()).optional().describe("Hidden paths, such as .env, that the user lets agents read"),
  worktreeSetup: z.string().optional().describe("A shell line to run, confined, in each new worktree"),
  agentWebSearch: oneOf(WORKFLOW_SETTINGS.agentWebSearch, "Agents may search the web"),
  agentMcp: z.array(z.string().regex(/^[\w-]+$/)).optional().describe("MCP servers that agents may use"),
  agentTypes: oneOf(WORKFLOW_SETTINGS.agentTypes, "The script may use agentType"),
  nestedWorkflows: oneOf(WORKFLOW_SETTINGS.nestedWorkflows, "The script may call workflow()"),
  evidenceScope: oneOf(WORKFLOW_SETTINGS.evidenceScope, "all: also read generated, vendored and lock files"),
  refPolicy: oneOf(WORKFLOW_SETTINGS.refPolicy, "lenient: code-review drops a finding that cites nothing real"),
  ...LAUNCH_INPUT,
});

/** What `workflow_run` takes. There is no way to name a Codex binary, to grant a provider or to answer a review. */
export type WorkflowInput = z.infer<typeof INPUT>;

async function run(input: WorkflowInput, caller: McpCaller): Promise<object> {
  return (await import("./workflow-run.ts")).runWorkflow(input, caller);
}

const check = tool({
  name: "workflow_check",
  description: "Check a workflow for free, with the inputs that workflow_run would get. No agent or command runs.",
  annotations: READS,
  input: INPUT.omit({ goalMode: true, noNotify: true }).extend({
    mode: z.enum(["validate", "dry_run"]).default("validate")
      .describe("validate reads the script, and dry_run runs it on placeholder answers"),
  }),
  run,
});

const start = tool({
  name: "workflow_run",
  description: "Run a multi-agent workflow in the background: give one of name, script and scriptFile, or resume a " +
    "run. Agents cost tokens, only read unless granted more, and never get more than this conversation has. " +
    "The run outlives the session and wakes this conversation when it ends: after the call, end your turn. " +
    "Check a new script first with workflow_check.",
  annotations: LAUNCHES,
  input: INPUT,
  run,
});

const ANSWER_INPUT = z.strictObject({
  id: z.string().min(1).describe("Any id of the run"),
  question: z.string().min(1).optional().describe("Its id, such as question_1. Needed if several are open"),
  value: JSON_VALUE.describe("The user's answer: text, or a value that fits the question's schema"),
  ...LAUNCH_INPUT,
});

/** What `workflow_answer` takes. */
export type AnswerInput = z.infer<typeof ANSWER_INPUT>;

const answer = tool({
  name: "workflow_answer",
  description: "Give a workflow the user's answer to its question, and carry it on with the grants that it had. " +
    "Pass only what the user has said: never answer for them. After the call, end your turn.",
  annotations: LAUNCHES,
  input: ANSWER_INPUT,
  run: async (input, caller) => (await import("./workflow-run.ts")).answerWorkflow(input, caller),
});

/** The tools that check, start, resume and answer workflows. */
export const WORKFLOW_TOOLS: Tool[] = [start, check, answer];
