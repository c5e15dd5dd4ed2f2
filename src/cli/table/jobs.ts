import { choice, DIRECTORY, FILE, integer, text } from "../../base/values.ts";
import { STOP_SIGNALS } from "../../jobs/signals.ts";
import { type Command, command } from "../command.ts";
import { duration, PLAIN_FLAGS, PROJECT_FLAGS, STORED_RUN_FLAGS } from "./shared.ts";

/** The flags of every command that is about one background workflow. */
export const JOB_FLAGS = {
  "job-id": { type: text("JOB"), summary: "The job; the same as the operand" },
  "metadata-path": { type: FILE, summary: "Name the job by its metadata file" },
  "result-path": { type: FILE, summary: "Read the result from this file instead" },
  "progress-path": { type: FILE, summary: "Read the progress from this file instead" },
  "pid-path": { type: FILE, summary: "Read the worker's pid from this file instead" },
  ...STORED_RUN_FLAGS,
};

/** The flags of a command that only looks at a job, and so takes the newest when none is named. */
export const LOOKING_FLAGS = {
  ...JOB_FLAGS,
  cwd: { type: DIRECTORY, summary: "With no job named, take this project's newest (default: the current one)" },
};

const WAITING_FLAGS = {
  "timeout-ms": { type: integer(0), summary: "Give up waiting after this long, with exit 124; 0 is never" },
  "interval-ms": { type: integer(1), summary: "How often to check that the worker lives (default: 1000)" },
};

/** The flags of `wait`. */
export const WAIT_FLAGS = {
  result: { summary: "Print the result instead of the status" },
  ...WAITING_FLAGS,
  ...LOOKING_FLAGS,
};

/** The flags of `logs`. */
export const LOGS_FLAGS = {
  tail: { type: integer(0), summary: "Only the last N events; 0 is all" },
  event: { type: text("NAME"), summary: "Only events of this name" },
  follow: { summary: "Go on printing events until the job ends" },
  ...LOOKING_FLAGS,
};

/** The flags of `result`. */
export const RESULT_FLAGS = {
  peek: { summary: "Leave the job unread, so that it is still announced" },
  ...LOOKING_FLAGS,
  format: { type: choice("json", "plain", "markdown", "sarif"), summary: "Print a code review as markdown or sarif" },
};

/** The flags of `cancel`. */
export const CANCEL_FLAGS = {
  signal: { type: choice(...STOP_SIGNALS), summary: "The signal to send (default: SIGINT)" },
  wait: { summary: "Print the job's final status too" },
  ...WAITING_FLAGS,
  ...JOB_FLAGS,
};

/** The flags of `jobs`. */
export const LIST_FLAGS = { all: { summary: "List the jobs of every project" }, ...PROJECT_FLAGS };

/** The flags of `archive`. */
export const ARCHIVE_FLAGS = {
  "out-dir": { type: DIRECTORY, summary: "Write <jobId>.json here (default: <state-root>/archive)" },
  "output-path": { type: FILE, summary: "Write this file" },
  ...JOB_FLAGS,
};

/** The flags of `prune`. */
export const PRUNE_FLAGS = {
  "older-than": {
    type: duration("a duration with its unit, such as 30d or 12h"),
    summary: "Required: the age to remove",
  },
  "dry-run": { summary: "Say what would be removed, and remove nothing" },
  ...PLAIN_FLAGS,
};

const JOB = ["[job]"];

/** Commands that follow and steer background workflows. */
export const JOB_COMMANDS: Command[] = [
  command({
    name: "status",
    summary: "Print a background workflow's status",
    operands: JOB,
    flags: LOOKING_FLAGS,
    load: async () => (await import("../commands/status.ts")).statusCommand,
  }),
  command({
    name: "wait",
    summary: "Wait until a background workflow ends",
    operands: JOB,
    flags: WAIT_FLAGS,
    load: async () => (await import("../commands/status.ts")).waitCommand,
  }),
  command({
    name: "logs",
    summary: "Print a background workflow's events",
    operands: JOB,
    flags: LOGS_FLAGS,
    load: async () => (await import("../commands/logs.ts")).logsCommand,
  }),
  command({
    name: "result",
    summary: "Print the result of a background workflow or an attached run",
    operands: JOB,
    flags: RESULT_FLAGS,
    load: async () => (await import("../commands/result.ts")).resultCommand,
  }),
  command({
    name: "cancel",
    summary: "Stop a background workflow, resumably",
    operands: JOB,
    flags: CANCEL_FLAGS,
    load: async () => (await import("../commands/steering.ts")).cancelCommand,
  }),
  command({
    name: "pause",
    summary: "Let running agents finish, and start no more",
    operands: JOB,
    flags: JOB_FLAGS,
    load: async () => (await import("../commands/steering.ts")).pauseCommand,
  }),
  command({
    name: "unpause",
    summary: "Let a paused workflow go on",
    operands: JOB,
    flags: JOB_FLAGS,
    load: async () => (await import("../commands/steering.ts")).unpauseCommand,
  }),
  command({
    name: "skip",
    summary: "Fail one agent, so that the rest go on",
    operands: [...JOB, "[agent]"],
    flags: JOB_FLAGS,
    load: async () => (await import("../commands/steering.ts")).skipCommand,
  }),
  command({
    name: "jobs",
    aliases: ["list"],
    summary: "List this project's background workflows",
    flags: LIST_FLAGS,
    load: async () => (await import("../commands/status.ts")).jobsCommand,
  }),
  command({
    name: "archive",
    aliases: ["export"],
    summary: "Write a background workflow's records into one file",
    operands: JOB,
    flags: ARCHIVE_FLAGS,
    load: async () => (await import("../commands/storage.ts")).archiveCommand,
  }),
  command({
    name: "prune",
    summary: "Remove old jobs and runs",
    flags: PRUNE_FLAGS,
    load: async () => (await import("../commands/storage.ts")).pruneCommand,
  }),
  command({
    name: "workflow-worker",
    summary: "Run a background workflow",
    operands: ["<directory>"],
    internal: true,
    flags: {},
    load: async () => (await import("../commands/workers.ts")).workflowWorkerCommand,
  }),
  command({
    name: "job-notifier",
    summary: "Announce a job whose worker has died",
    operands: ["<directory>"],
    internal: true,
    flags: {},
    load: async () => (await import("../commands/workers.ts")).jobNotifierCommand,
  }),
];
