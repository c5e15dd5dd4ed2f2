import { FILE } from "../../base/values.ts";
import { type Command, command } from "../command.ts";
import { LOOKING_FLAGS } from "./jobs.ts";
import { STORED_RUN_FLAGS } from "./shared.ts";

const { "job-id": jobId, "metadata-path": metadataPath, cwd } = LOOKING_FLAGS;

/** The flags of `watch`. */
export const WATCH_FLAGS = {
  "plain": { summary: "Print plain lines, as into a pipe, instead of the live view" },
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
  command({
    name: "watch",
    summary: "Follow a background workflow in a live view",
    operands: ["[job]"],
    flags: WATCH_FLAGS,
    load: async () => (await import("../commands/watch.ts")).watchCommand,
  }),
  command({
    name: "inspect",
    summary: "Print one agent's prompt, tool calls and answer",
    operands: ["<job>", "<agent>"],
    flags: STORED_RUN_FLAGS,
    load: async () => (await import("../commands/stored-run.ts")).inspectCommand,
  }),
  command({
    name: "report",
    summary: "Write a run's timeline, costs and answers as one HTML page",
    operands: ["<job>"],
    flags: REPORT_FLAGS,
    load: async () => (await import("../commands/stored-run.ts")).reportCommand,
  }),
];
