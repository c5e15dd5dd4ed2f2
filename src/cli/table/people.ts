import { choice, integer, text } from "../../base/values.ts";
import { SEVERITIES } from "../../view/review/payload.ts";
import { type Command, command } from "../command.ts";
import { COMMON_FLAGS, oneOfMany, REVISING_FLAGS } from "./run.ts";
import { LAUNCH_FLAGS, STORED_RUN_FLAGS } from "./shared.ts";

const DETACH_FLAG = { detach: { summary: "Run it in the background" } };

const FORMAT_FLAG = { format: { type: choice("text", "json"), summary: "How to print the result (default: text)" } };

const GATE_FLAGS = {
  "format": { type: choice("text", "markdown", "sarif", "json"), summary: "How to print the review (default: text)" },
  "fail-on": {
    type: choice(...SEVERITIES, "none"),
    summary: "Exit with 4 for a finding this severe or more (default: P1)",
  },
};

/** The flags of `review`. */
export const REVIEW_FLAGS = {
  base: { type: text("REF"), summary: "Also review the commits since the merge base with this ref" },
  level: { type: choice("high", "xhigh"), summary: "How deep to go (default: xhigh)" },
  ...GATE_FLAGS,
  ...DETACH_FLAG,
  ...COMMON_FLAGS,
};

/** The flags of `task`. */
export const TASK_FLAGS = { ...FORMAT_FLAG, ...DETACH_FLAG, ...COMMON_FLAGS };

/** The flags of `goal`. */
export const GOAL_FLAGS = {
  "check": { type: text("COMMAND"), summary: "A shell line that must pass, such as your tests" },
  "criterion": { type: oneOfMany(text("TEXT")), summary: "Something that a verifier must find true", repeats: true },
  "max-rounds": { type: integer(1, 50), summary: "Give up after this many rounds (default: 5)" },
  ...TASK_FLAGS,
};

/** The flags of `resume`. */
export const RESUME_FLAGS = { ...GATE_FLAGS, ...DETACH_FLAG, ...REVISING_FLAGS, ...COMMON_FLAGS };

/** The flags of `answer`. */
export const ANSWER_FLAGS = { ...STORED_RUN_FLAGS, ...LAUNCH_FLAGS };

/** Commands for everyday work, which stay in the foreground and print text. */
export const PEOPLE_COMMANDS: Command[] = [
  command("review [focus]", "Review the current change, and fail on a serious finding", {
    flags: REVIEW_FLAGS,
    load: async () => (await import("../commands/run/people.ts")).reviewCommand,
  }),
  command("task <question>", "Have agents work on a question, and print their answer", {
    flags: TASK_FLAGS,
    load: async () => (await import("../commands/run/people.ts")).taskCommand,
  }),
  command("goal <task>", "Change the project in rounds until a check passes", {
    flags: GOAL_FLAGS,
    load: async () => (await import("../commands/run/people.ts")).goalCommand,
  }),
  command("resume [run]", "Carry on a run; by default, the project's newest unfinished one", {
    flags: RESUME_FLAGS,
    load: async () => (await import("../commands/run/resume.ts")).resumeCommand,
  }),
  command("answer <run> [question] <value>", "Answer a run's question, and carry it on in the background", {
    flags: ANSWER_FLAGS,
    load: async () => (await import("../commands/run/answer.ts")).answerCommand,
  }),
];
