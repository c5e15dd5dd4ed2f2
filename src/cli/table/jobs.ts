import { choice, DIRECTORY, duration, FILE, integer, text } from "../../base/values.ts";
import { STOP_SIGNALS } from "../../jobs/signals.ts";
import { type Command, command } from "../command.ts";
import { PARTIAL_FLAG, PLAIN_FLAGS, PROJECT_FLAGS, STORED_RUN_FLAGS } from "./shared.ts";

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
const LOOKING_FLAGS = {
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
  ...PARTIAL_FLAG,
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
  format: {
    type: choice("json", "plain", "text", "markdown", "sarif"),
    summary: "Print a code review as text, markdown or sarif",
  },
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

/** Commands that follow and steer background workflows. */
export const JOB_COMMANDS: Command[] = [
  command("status [job]", "Print a workflow's status", {
    flags: LOOKING_FLAGS,
    load: async () => (await import("../commands/status.ts")).statusCommand,
  }),
  command("wait [job]", "Wait until a workflow ends, in whichever attempt", {
    flags: WAIT_FLAGS,
    load: async () => (await import("../commands/status.ts")).waitCommand,
  }),
  command("logs [job]", "Print a workflow's events", {
    flags: LOGS_FLAGS,
    load: async () => (await import("../commands/logs.ts")).logsCommand,
  }),
  command("result [job]", "Print a workflow's result", {
    flags: RESULT_FLAGS,
    load: async () => (await import("../commands/result.ts")).resultCommand,
  }),
  command("cancel [job]", "Stop a workflow, resumably", {
    flags: CANCEL_FLAGS,
    load: async () => (await import("../commands/steering.ts")).cancelCommand,
  }),
  command("pause [job]", "Let running agents finish, and start no more", {
    flags: JOB_FLAGS,
    load: async () => (await import("../commands/steering.ts")).pauseCommand,
  }),
  command("unpause [job]", "Let a paused workflow go on", {
    flags: JOB_FLAGS,
    load: async () => (await import("../commands/steering.ts")).unpauseCommand,
  }),
  command("skip [job] [agent]", "Fail one agent, so that the rest go on", {
    flags: JOB_FLAGS,
    load: async () => (await import("../commands/steering.ts")).skipCommand,
  }),
  command("jobs", "List this project's background workflows", {
    aliases: ["list"],
    flags: LIST_FLAGS,
    load: async () => (await import("../commands/status.ts")).jobsCommand,
  }),
  command("archive [job]", "Write a workflow's records into one file", {
    aliases: ["export"],
    flags: ARCHIVE_FLAGS,
    load: async () => (await import("../commands/storage.ts")).archiveCommand,
  }),
  command("prune", "Remove old jobs and runs", {
    flags: PRUNE_FLAGS,
    load: async () => (await import("../commands/storage.ts")).pruneCommand,
  }),
  command("workflow-worker <directory>", "Run a background workflow", {
    internal: true,
    flags: {},
    load: async () => (await import("../commands/workers.ts")).workflowWorkerCommand,
  }),
  command("job-notifier <directory>", "Announce a job whose worker has died", {
    internal: true,
    flags: {},
    load: async () => (await import("../commands/workers.ts")).jobNotifierCommand,
  }),
];

const { "job-id": jobId, "metadata-path": metadataPath, cwd } = LOOKING_FLAGS;

/** The flags of `watch`. */
export const WATCH_FLAGS = {
  "plain": { summary: "Print plain lines, as into a pipe, instead of the live view" },
  ...PARTIAL_FLAG,
  "job-id": jobId,
  "metadata-path": metadataPath,
  "cwd": cwd,
};

/** The flags of `report`. */
export const REPORT_FLAGS = {
  "output-path": { type: FILE, summary: "Write this file (default: report.html in the run's directory)" },
  ...STORED_RUN_FLAGS,
};

/** Commands that show a run to people. */
export const VIEW_COMMANDS: Command[] = [
  command("watch [job]", "Follow a workflow in a live view", {
    flags: WATCH_FLAGS,
    load: async () => (await import("../commands/watch.ts")).watchCommand,
  }),
  command("inspect <job> <agent>", "Print one agent's prompt, tool calls and answer", {
    flags: STORED_RUN_FLAGS,
    load: async () => (await import("../commands/stored-run.ts")).inspectCommand,
  }),
  command("report <job>", "Write a run's timeline, costs and answers as one HTML page", {
    flags: REPORT_FLAGS,
    load: async () => (await import("../commands/stored-run.ts")).reportCommand,
  }),
];
