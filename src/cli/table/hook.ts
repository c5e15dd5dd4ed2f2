import { type Command, command } from "../command.ts";

/** The command form of the hooks. */
export const HOOK_COMMANDS: Command[] = [
  command({
    name: "hook",
    summary: "Answer a Codex hook, whose payload is on stdin",
    operands: ["<EventName>"],
    flags: {},
    load: () => import("../commands/hook.ts"),
  }),
];
