import { choice, DIRECTORY, duration, integer, text, type ValueType } from "../../base/values.ts";
import { type Command, command } from "../command.ts";
import { LAUNCH_FLAGS } from "./shared.ts";

const FORM_FLAGS = {
  json: { summary: "Print JSON instead of readable lines" },
  plain: { summary: "Print readable lines, as is the default without --json" },
};
const SWITCH = choice("true", "false");
const OFFSET = integer(0, Number.MAX_SAFE_INTEGER);
const BYTES_FLAG = {
  bytes: { type: integer(1), summary: "The most to read of a stream (default: 65536; at most 1 MiB)" },
};

const GENERATION: ValueType<string> = {
  placeholder: "HEX",
  expected: "the 16 hex digits that an earlier read gave",
  parse: (value) => /^[0-9a-f]{16}$/i.test(value) ? value.toLowerCase() : undefined,
};

const TIMEOUT = duration("a duration of up to 24 days, such as 90s, 30m or 2h", {
  minMs: 1,
  maxMs: 24 * 86_400_000,
  bareUnit: "s",
});

/** The flags that continue an earlier read. */
export const CURSOR_FLAGS = {
  "stdout-since-byte": { type: OFFSET, summary: "Read stdout from an earlier read's nextOffset" },
  "stdout-since-generation": { type: GENERATION, summary: "The generation of that read" },
  "stderr-since-byte": { type: OFFSET, summary: "Read stderr from an earlier read's nextOffset" },
  "stderr-since-generation": { type: GENERATION, summary: "The generation of that read" },
};

/** The flags of `process start`. */
export const START_FLAGS = {
  "name": { type: text("NAME"), summary: "A label for the job (default: the command)" },
  "cwd": { type: DIRECTORY, summary: "Where the command runs (default: the current directory)" },
  "critical": { summary: "Interrupting it does harm: cancel and rerun then need --force" },
  "shell": { summary: "Run the one argument after -- with /bin/bash -c" },
  "posix-sh": { summary: "Run the one argument after -- with /bin/sh -c" },
  "timeout": { type: TIMEOUT, summary: "Stop and fail the job after this long, such as 30m" },
  ...LAUNCH_FLAGS,
  ...FORM_FLAGS,
};

/** The flags of `process rerun`. */
export const RERUN_FLAGS = { force: { summary: "Allow it for a critical job" }, ...LAUNCH_FLAGS, ...FORM_FLAGS };

/** The flags of `process status`. */
export const STATUS_FLAGS = {
  "name": { type: text("TEXT"), summary: "Choose the job by text in its name or command" },
  "all": { summary: "Take in every job of every Codex thread" },
  "wait": { summary: "Wait for the job to end" },
  "timeout-ms": { type: integer(1, 55_000), summary: "With --wait, give up after this long (default: 55000)" },
  "poll-interval-ms": { type: integer(50, 10_000), summary: "With --wait, how often to check that the worker lives" },
  ...CURSOR_FLAGS,
  ...FORM_FLAGS,
};

/** The flags of `process tail`. */
export const TAIL_FLAGS = {
  "stdout": { summary: "Only stdout" },
  "stderr": { summary: "Only stderr" },
  "both": { summary: "Both streams (the default)" },
  ...BYTES_FLAG,
  "since-byte": { type: OFFSET, summary: "With one stream, read from an earlier read's nextOffset" },
  "since-generation": { type: GENERATION, summary: "The generation of that read" },
  ...CURSOR_FLAGS,
  ...FORM_FLAGS,
};

/** The flags of `process result`. */
export const RESULT_FLAGS = {
  peek: { summary: "Leave the job unread, so that it is still announced" },
  full: { summary: "Read up to 1 MiB of each stream" },
  ...BYTES_FLAG,
  ...CURSOR_FLAGS,
  ...FORM_FLAGS,
};

/** The flags of `process cancel`. */
export const CANCEL_FLAGS = { force: RERUN_FLAGS.force, ...FORM_FLAGS };

/** The flags of `process config`. */
export const CONFIG_FLAGS = {
  "completion-mode": {
    type: choice("auto", "report", "inspect"),
    summary: "What Codex does on hearing of a job's end",
  },
  "notify-user": { type: choice("true", "false", "default"), summary: "Show a desktop banner when a job ends" },
  "cli-live-injection": { type: SWITCH, summary: "Let notices use the Codex daemon's socket" },
  "foreground-check": { type: SWITCH, summary: "Let the hook turn long foreground commands into jobs" },
  ...FORM_FLAGS,
};

/** Commands that run and follow process jobs. */
export const PROCESS_COMMANDS: Command[] = [
  command("process start", "Run a command detached, and wake Codex when it ends", {
    takesArgv: true,
    flags: START_FLAGS,
    load: async () => (await import("../commands/process/control.ts")).processStartCommand,
  }),
  command("process status [id]", "List process jobs, or show one", {
    flags: STATUS_FLAGS,
    load: async () => (await import("../commands/process/status.ts")).processStatusCommand,
  }),
  command("process tail [id]", "Print a process job's newest output", {
    flags: TAIL_FLAGS,
    load: async () => (await import("../commands/process/output.ts")).processTailCommand,
  }),
  command("process result [id]", "Print how a process job ended, with its output", {
    flags: RESULT_FLAGS,
    load: async () => (await import("../commands/process/output.ts")).processResultCommand,
  }),
  command("process cancel <id>", "Stop a process job and everything it started", {
    flags: CANCEL_FLAGS,
    load: async () => (await import("../commands/process/control.ts")).processCancelCommand,
  }),
  command("process rerun <id>", "Run an ended job's command again", {
    flags: RERUN_FLAGS,
    load: async () => (await import("../commands/process/control.ts")).processRerunCommand,
  }),
  command("process config", "Show or set how jobs are announced", {
    flags: CONFIG_FLAGS,
    load: async () => (await import("../commands/process/control.ts")).processConfigCommand,
  }),
  command("process-worker <directory>", "Supervise a process job", {
    internal: true,
    flags: {},
    load: async () => (await import("../commands/workers.ts")).processWorkerCommand,
  }),
];
