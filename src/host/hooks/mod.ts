import process from "node:process";
import { messageOf } from "../../base/errors.ts";
import { isObject } from "../../base/json.ts";
import { AGENT_VARIABLE } from "../../base/product.ts";
import { isCodexId } from "../../relay/record/record.ts";
import { isOn } from "../../relay/variables.ts";
import { deadlineIn, type HookCall, type HookEvent, HOOKS, WORKING_SECONDS } from "./definitions.ts";
import { onPostToolUse } from "./post-tool-use.ts";
import { onPreToolUse } from "./pre-tool-use.ts";
import { onStop } from "./stop.ts";
import { onUserPromptSubmit } from "./user-prompt-submit.ts";

const HANDLERS: Record<HookEvent, (call: HookCall) => Promise<string>> = {
  UserPromptSubmit: onUserPromptSubmit,
  PreToolUse: onPreToolUse,
  PostToolUse: onPostToolUse,
  Stop: onStop,
};

/** The text that answers a hook: empty when there is nothing to say. It never rejects, so it never blocks a turn. */
export async function handleHook(
  event: HookEvent,
  payload: unknown,
  link: Pick<HookCall, "signal" | "codexCommand"> = {},
): Promise<string> {
  const { env } = process;
  if (env[AGENT_VARIABLE] === "1" || !isObject(payload) || !isCodexId(payload.session_id)) return "";
  const isRelayTurn = isOn(env, "NOTIFICATION_RELAY");
  if (isRelayTurn && event !== "UserPromptSubmit") return "";
  try {
    return await HANDLERS[event]({
      threadId: payload.session_id,
      turnId: isCodexId(payload.turn_id) ? payload.turn_id : undefined,
      isSubagent: Boolean(payload.agent_id),
      isRelayTurn,
      deadline: deadlineIn(Math.min(HOOKS[event].timeoutSeconds, WORKING_SECONDS)),
      payload,
      ...link,
    });
  } catch (error) {
    process.stderr.write(`The ${event} hook failed, and the turn goes on: ${messageOf(error)}\n`);
    return "";
  }
}
