import { choice, DIRECTORY, FILE, text } from "../../base/values.ts";
import { CODEX_SETTINGS } from "../../settings/types.ts";

/** The three spellings that ask for lines instead of a record. */
export const PLAIN_FLAGS = {
  plain: { summary: "Print readable lines instead of JSON" },
  format: { type: choice("json", "plain"), summary: "With plain, the same as --plain" },
  progress: { type: choice("jsonl", "plain"), summary: "With plain, the same as --plain" },
};

/** The project that a command is about. */
export const CWD_FLAG = { cwd: { type: DIRECTORY, summary: "The project directory (default: the current one)" } };

/** For a command that is given an id. It is accepted, so that one set of flags can be passed to every command. */
export const IGNORED_CWD_FLAG = {
  cwd: { type: DIRECTORY, summary: "Has no effect: an id names its job in any project" },
};

/** The flags of a command about one project. */
export const PROJECT_FLAGS = { ...CWD_FLAG, ...PLAIN_FLAGS };

/** The flags of a command about one stored run. */
export const STORED_RUN_FLAGS = { ...IGNORED_CWD_FLAG, ...PLAIN_FLAGS };

/** Which Codex and which model. */
export const CODEX_FLAGS = {
  "model": { type: text("MODEL"), summary: "The model of agents that name none (default: Codex's)" },
  "reasoning-effort": { type: CODEX_SETTINGS.reasoningEffort, summary: "The effort of agents that name none" },
  "command": { type: FILE, summary: "The Codex executable (default: codex on PATH)" },
};

/** How the end of a job is announced. Every command that starts a job takes these. */
export const LAUNCH_FLAGS = {
  "goal-mode": { summary: "The job belongs to the conversation's active Goal" },
  "no-notify": { summary: "Do not wake the Codex conversation when the job ends" },
  "notify-user": { summary: "Show a desktop banner when the job ends" },
  "no-notify-user": { summary: "Show no desktop banner" },
};

/** For a command whose exit code says how a run ended. */
export const PARTIAL_FLAG = { "allow-partial": { summary: "Exit with 0, not 3, if the run completes only in part" } };
