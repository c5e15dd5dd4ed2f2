// An agent that is told that it cannot write does not try, so no refusal shows. With this tool it says so itself.
import { isObject, type JsonObject } from "../base/json.ts";
import { preview } from "../base/text.ts";
import { HOST_NAME } from "../base/values.ts";
import { type Lack, NEEDS } from "./backend.ts";

const REASON_LENGTH = 400;

/** A tool that we answer ourselves, as a model is told of it. */
export interface OwnTool {
  name: string;
  description: string;
  inputSchema: JsonObject;
}

/** The tool. */
export const BLOCKED_TOOL: OwnTool = {
  name: "report_blocked",
  description: "Call only if the task cannot be done without a power that you lack. Then do the rest, and answer.",
  inputSchema: {
    type: "object",
    properties: {
      need: { type: "string", enum: [...NEEDS] },
      reason: { type: "string" },
      target: { type: "string", description: "The host or hidden file" },
    },
    required: ["need", "reason"],
  },
};

/** What every call of it gets. */
export const BLOCKED_REPLY = "The user will be told.";

/**
 * What a call of it says. Nothing has checked it. The target goes into a flag that the user is advised to pass, so it
 * counts only if it is a host's name or one of the project's `hiddenFiles`.
 */
export function lackReportedBy(given: unknown, hiddenFiles: string[]): Lack {
  const fields = isObject(given) ? given : {};
  const [need, named] = [NEEDS.find((name) => name === fields.need), String(fields.target ?? "").trim()];
  const target = need === "network"
    ? [named.toLowerCase()].find((host) => HOST_NAME.test(host) && !host.startsWith("*"))
    : hiddenFiles.find((file) => need === "file" && `/${named}`.endsWith(`/${file}`));
  return {
    need: need ?? "other",
    target,
    reason: preview(String(fields.reason ?? ""), REASON_LENGTH) || "It gave no reason.",
  };
}
