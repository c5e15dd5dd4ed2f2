import type { Buffer } from "node:buffer";
import type { ToolAnnotations } from "@modelcontextprotocol/server";
import * as z from "zod";
import { isObject } from "../../base/json.ts";
import { expectsNotice, type RelayView } from "../../relay/record/view.ts";
import type { McpCaller } from "./caller.ts";

/** A tool that the model calls. Its record becomes the reply; a `UserError` becomes a refusal. */
export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  annotations: ToolAnnotations;
  input: Input;
  run(input: z.infer<Input>, caller: McpCaller, signal: AbortSignal): Promise<object>;
}

/** Checks a tool's `run` against its input. */
export function tool<Input extends z.ZodObject>(definition: Tool<Input>): Tool {
  return definition as unknown as Tool;
}

/** The Codex executable that a call's `_meta` names. */
export function codexNamedIn(meta: unknown): string | undefined {
  const launcher = isObject(meta) && meta["codex/sandbox-launcher"];
  return isObject(launcher) && typeof launcher.codexExecutable === "string" ? launcher.codexExecutable : undefined;
}

/** A launch runs whatever it is given, within the sandbox, so Codex asks the user first. */
export const LAUNCHES: ToolAnnotations = { readOnlyHint: false, destructiveHint: true, openWorldHint: true };

/** Codex runs such a tool unasked. */
export const READS: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };

/** The inputs of every tool that starts a job. */
export const LAUNCH_INPUT = {
  goalMode: z.boolean().optional().describe("The job belongs to this conversation's active Goal"),
  noNotify: z.boolean().optional().describe("Do not wake this conversation when the job ends"),
};

/** What the model should do after a launch. */
export function afterLaunch(
  caller: McpCaller,
  job: Partial<Pick<RelayView, "ownerThreadId" | "notification">> = {},
): string {
  if (!expectsNotice(job)) return "No notice will be sent. Give the user the job's id; job_result reads it later.";
  return caller.canBeWoken()
    ? "A notice should wake this conversation when the job ends. Give the user its id and end your turn; do not poll."
    : "Nothing can wake this conversation. Unless a hook now says that it holds the turn, call job_status with wait " +
      "until the job has ended, and then job_result.";
}

const MAX_CHARACTERS = 2000;
const MAX_ITEMS = 30;

/** A record with each long text and list cut, and marked as cut. Commands, labels and errors have no other bound. */
export function bounded<T>(record: T): T {
  return cut(record) as T;
}

function cut(value: unknown): unknown {
  if (typeof value === "string" && value.length > MAX_CHARACTERS) {
    return `${value.slice(0, MAX_CHARACTERS)}… [${value.length - MAX_CHARACTERS} more characters]`;
  }
  if (Array.isArray(value)) {
    const rest = value.length > MAX_ITEMS ? [`… [${value.length - MAX_ITEMS} more items]`] : [];
    return [...value.slice(0, MAX_ITEMS).map(cut), ...rest];
  }
  return isObject(value) ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, cut(inner)])) : value;
}

/** Up to `bytes` of a text from the offset `since`, in a form that cannot pass for the whole. */
export function pieceOf(whole: Buffer, bytes: number, since = 0): object {
  let end = Math.min(since + bytes, whole.length);
  // The piece ends after a whole character.
  while ((whole[end]! & 0xc0) === 0x80) end++;
  return {
    text: whole.toString("utf8", since, end),
    nextOffset: end,
    totalBytes: whole.length,
    hasMore: end < whole.length,
  };
}
