import { choice, FILE, listOf, text, type ValueType } from "../../base/values.ts";
import { DIALECTS } from "../../script/script.ts";
import { CODEX_SETTINGS, TOKENS, WORKFLOW_SETTINGS as SETTING } from "../../settings/types.ts";
import { type Command, command } from "../command.ts";
import {
  CODEX_FLAGS,
  CWD_FLAG,
  IGNORED_CWD_FLAG,
  LAUNCH_FLAGS,
  PARTIAL_FLAG,
  PLAIN_FLAGS,
  PROJECT_FLAGS,
  STORED_RUN_FLAGS,
} from "./shared.ts";

/** A value of a flag that may be repeated, as a list of one. */
export function oneOfMany(type: ValueType<string>): ValueType<string[]> {
  return { ...type, parse: (value) => type.parse(value) === undefined ? undefined : [value] };
}

const FIELD: ValueType<string> = {
  placeholder: "NAME=VALUE",
  expected: "a name, an equals sign and a value, such as level=high",
  parse: (value) => /^[^=]+=/.test(value) ? value : undefined,
};

/** What `--allow` takes. */
const POWERS = ["worktree", "write", "network", "search"];

/** The flags that give a script its args. */
const ARGS_FLAGS = {
  "args": { type: text("JSON"), summary: "The script's args" },
  "args-file": { type: FILE, summary: "Read the script's args from a JSON file" },
  "args-text": { type: text("TEXT"), summary: "The script's args, as plain text" },
  "arg": { type: oneOfMany(FIELD), summary: "Set one field of the args, to JSON or else to text", repeats: true },
};

/** The flags with which a resume does more than carry on. */
export const REVISING_FLAGS = {
  "script-file": { type: FILE, summary: "Run a script file" },
  "script-path": { type: FILE, summary: "Run the copy of a script that an earlier run stored" },
  "rerun": {
    type: oneOfMany(text("AGENT,…")),
    summary: "With a resume, run these agents or phases again",
    repeats: true,
  },
  ...ARGS_FLAGS,
};

/** The flags of every command that starts a run. */
export const COMMON_FLAGS = {
  ...CWD_FLAG,
  "allow": {
    type: {
      ...listOf("POWER", `any of ${POWERS.join(", ")}`, new RegExp(`^(${POWERS.join("|")})$`)),
      completes: POWERS,
    },
    summary: `Short for the grants: ${POWERS.join(", ")}`,
    repeats: true,
  },
  ...PARTIAL_FLAG,
  "permission": { type: SETTING.permission, summary: "Approve or refuse a saved workflow" },
  "timeout-ms": { type: SETTING.timeoutMs, summary: "Fail the run, resumably, after this long; 0 is never" },
  "heartbeat-ms": { type: SETTING.heartbeatMs, summary: "Report that the run lives this often; 0 is never" },
  "stall-timeout-ms": { type: SETTING.stallTimeoutMs, summary: "Retry an agent that is silent this long; 0 is never" },
  "retry-limit": { type: SETTING.retryLimit, summary: "Resume a run that fails retryably up to N times" },
  "on-usage-limit": { type: SETTING.onUsageLimit, summary: "Wait for a usage limit to reset, or stop resumably" },
  "budget": { type: TOKENS, summary: "Start no agent once this many output tokens are spent" },
  "max-tokens": { type: SETTING.maxTokens, summary: "Stop, resumably, at this much uncached input plus output" },
  "max-quota": { type: SETTING.maxQuota, summary: "Treat this percentage of a window of your plan as a usage limit" },
  "agent-timeout": { type: SETTING.agentTimeout, summary: "Fail an agent that works this long" },
  "agent-concurrency": { type: SETTING.agentConcurrency, summary: "The most agents at once; auto is 16" },
  "max-agents": { type: SETTING.maxAgents, summary: "Stop, resumably, before the run calls more agents than this" },
  ...CODEX_FLAGS,
  "verbosity": { type: CODEX_SETTINGS.verbosity, summary: "How much agents write" },
  "agent-file-write": {
    type: SETTING.agentFileWrite,
    summary: "Let agents write: in their own worktrees (enabled), or also in the project (workspace)",
  },
  "agent-network": {
    type: SETTING.agentNetwork,
    summary: "Let agents' commands use the network, or reach only these hosts",
  },
  "agent-read": { type: SETTING.agentRead, summary: "Let agents read these hidden paths, such as .env", repeats: true },
  "agent-web-search": { type: SETTING.agentWebSearch, summary: "Let agents search the web" },
  "agent-mcp": { type: SETTING.agentMcp, summary: "Give agents these MCP servers from your Codex configuration" },
  "agent-providers": {
    type: SETTING.agentProviders,
    summary: "Let agents run on these providers of your Codex configuration, or on claude",
    repeats: true,
  },
  "agent-types": { type: SETTING.agentTypes, summary: "Let scripts use agent types; auto lets portable ones" },
  "nested-workflows": {
    type: SETTING.nestedWorkflows,
    summary: "Let scripts call workflow(); auto lets portable ones",
  },
  "worktree-retention": { type: SETTING.worktreeRetention, summary: "Whether to keep worktrees with no changes" },
  "worktree-setup": { type: SETTING.worktreeSetup, summary: "Run this, confined, in each new worktree" },
  "evidence-scope": { type: SETTING.evidenceScope, summary: "With all, also read generated, vendored and lock files" },
  "ref-policy": {
    type: SETTING.refPolicy,
    summary: "With lenient, code-review drops a finding that cites nothing real",
  },
  ...LAUNCH_FLAGS,
};

/** The flags that only `run` has. */
const SCRIPT_FLAGS = {
  "accept-llm-guide": {
    type: text("v1"),
    summary: "Confirms that you have read --llm-guide; not needed at a terminal",
  },
  "name": { type: text("NAME"), summary: "Run a built-in or saved workflow" },
  "script": { type: text("SOURCE"), summary: "Run this JavaScript source" },
  "resume-from-run-id": {
    type: text("RUN"),
    summary: "Reuse the finished agents of a run or a job, alone or with an edited script",
  },
  ...REVISING_FLAGS,
  "dialect": { type: choice(...DIALECTS), summary: "Override the script's dialect" },
  "validate": { summary: "Check the script and the request, and spend nothing" },
  "strict": { summary: "With --validate, fail on warnings" },
  "dry-run": { summary: "Run the script on placeholder answers, and spend nothing" },
  "execution": { type: SETTING.executionMode, summary: "Detach the run, or stay until it ends" },
  ...PLAIN_FLAGS,
  "progress": { type: SETTING.progress, summary: "The form of the progress on stderr" },
};

/** The flags of `run`. */
export const RUN_FLAGS = { ...SCRIPT_FLAGS, ...COMMON_FLAGS };

/** The flags of `setup`. */
export const SETUP_FLAGS = {
  try: { summary: "Also spend one trivial agent, which runs one command" },
  ...CODEX_FLAGS,
  ...PROJECT_FLAGS,
};

/** The flags of `runs`. */
export const RUNS_FLAGS = { all: { summary: "List the runs of every project" }, ...PROJECT_FLAGS };

/** The flags of `worktrees apply`. */
export const APPLY_FLAGS = {
  commit: { summary: "Also commit each on HEAD, and nothing else that is uncommitted" },
  branch: { type: text("PREFIX"), summary: "Make a branch for each instead, and leave the checkout alone" },
  ...STORED_RUN_FLAGS,
};

/** Commands that start any workflow. */
export const RUN_COMMANDS: Command[] = [
  command("run [script-file]", "Run a workflow, in the background or attached", {
    flags: RUN_FLAGS,
    load: async () => (await import("../commands/run/run.ts")).runCommand,
  }),
  command("workflows", "List the workflows that --name can run here", {
    flags: PROJECT_FLAGS,
    load: async () => (await import("../commands/workflows.ts")).workflowsCommand,
  }),
];

/** Commands that list and check stored runs. */
export const STORED_RUN_COMMANDS: Command[] = [
  command("runs", "List this project's runs, attached ones too, and how to resume each", {
    flags: RUNS_FLAGS,
    load: async () => (await import("../commands/status.ts")).runsCommand,
  }),
  command("verify <run>", "Check a run's journal and stored values, and name the first damage", {
    flags: STORED_RUN_FLAGS,
    load: async () => (await import("../commands/storage.ts")).verifyCommand,
  }),
];

/** Commands that land what agents have changed. */
export const WORKTREE_COMMANDS: Command[] = [
  command("worktrees list <run> [name…]", "List the worktrees of a run, and what changed in each", {
    flags: STORED_RUN_FLAGS,
    load: async () => (await import("../commands/worktrees.ts")).worktreesListCommand,
  }),
  command("worktrees diff <run> [name…]", "Print agents' changes as a patch", {
    flags: IGNORED_CWD_FLAG,
    load: async () => (await import("../commands/worktrees.ts")).worktreesDiffCommand,
  }),
  command(
    "worktrees apply <run> [name…]",
    "Merge finished and kept worktrees into the project, each whole or not at all",
    {
      flags: APPLY_FLAGS,
      load: async () => (await import("../commands/worktrees.ts")).worktreesApplyCommand,
    },
  ),
  command("worktrees drop <run> [name…]", "Delete worktrees, with any changes in them", {
    flags: STORED_RUN_FLAGS,
    load: async () => (await import("../commands/worktrees.ts")).worktreesDropCommand,
  }),
];

/** Commands that check this machine. */
export const SETUP_COMMANDS: Command[] = [
  command("setup", "Check that Codex, its sign-in, the model and the skills are ready", {
    aliases: ["doctor"],
    flags: SETUP_FLAGS,
    load: async () => (await import("../commands/setup.ts")).setupCommand,
  }),
];
