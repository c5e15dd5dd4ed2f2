// What a hook's payload leaves unsaid of its turn, from the thread's rollout. Each reads a file, so ask only at need.
import { shellCommand } from "../../base/text.ts";
import { isExecTurn, latestActivity, type TurnActivity } from "../../relay/thread/rollout.ts";
import { PROBE_TOOLS, SERVER_NAME } from "../names.ts";
import { type Effect, type HookCall, strongest } from "./definitions.ts";
import { readToolCall } from "./tool-call.ts";

/** Items that do nothing to the world. */
const WORDS_ONLY = ["AgentMessage", "Reasoning", "Plan", "ContextCompaction", "HookPrompt", "Sleep"];

function latestTurns({ payload: { transcript_path: path } }: HookCall, count = 1): TurnActivity[] {
  return typeof path === "string" ? latestActivity(path, count) : [];
}

/** Whether Codex stores nothing of the thread. */
export function isEphemeral({ payload }: HookCall): boolean {
  return payload.transcript_path === null;
}

/** Whether a notice could begin another turn after this one. */
export function canBeWoken(call: HookCall): boolean {
  const { transcript_path: path } = call.payload;
  return !isEphemeral(call) && !(typeof path === "string" && isExecTurn(path));
}

/** Whether the command asks for more than the sandbox gives. A hook is told only its text. */
export function isEscalated(call: HookCall): boolean {
  const calls = latestTurns(call)[0]?.latestCalls ?? [];
  return calls.some((text) => /require_escalated|with_additional_permissions/.test(text));
}

/** Whether Codex began the turn, to go on with a Goal. It fires no UserPromptSubmit for that. */
export function isContinuation(call: HookCall): boolean {
  return latestTurns(call)[0]?.isContinuation ?? false;
}

async function effectOfItem({ type, server, tool, command }: Record<string, unknown>): Promise<Effect> {
  if (WORDS_ONLY.includes(String(type))) return "waits";
  if (type === "McpToolCall") return server === SERVER_NAME && PROBE_TOOLS.includes(String(tool)) ? "waits" : "acts";
  if (type !== "CommandExecution" || !Array.isArray(command)) return "acts";
  const call = await readToolCall({ tool_name: "Bash", tool_input: { command: shellCommand(command.map(String)) } });
  return call?.effect ?? "acts";
}

async function effectOfContinuation(turn: TurnActivity | undefined): Promise<Effect> {
  return turn?.isContinuation ? strongest(await Promise.all(turn.items.map(effectOfItem))) : "acts";
}

/** Whether the turn is a continuation that has done nothing. Reading may be work, but not twice with nothing to show. */
export async function isIdleContinuation(call: HookCall): Promise<boolean> {
  const effect = await effectOfContinuation(latestTurns(call)[0]);
  return effect === "waits" || (effect === "reads" && await effectOfContinuation(latestTurns(call, 2)[1]) !== "acts");
}
