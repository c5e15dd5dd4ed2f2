import type { ToolAnnotations } from "@modelcontextprotocol/server";
import { z } from "zod";
import { expectsNotice, type RelayView } from "../../relay/view.ts";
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

/** A launch runs whatever it is given, within the sandbox, so Codex asks the user first. */
export const LAUNCHES: ToolAnnotations = { readOnlyHint: false, destructiveHint: true, openWorldHint: true };

/** The inputs of every tool that starts a job. */
export const LAUNCH_INPUT = {
  goalMode: z.boolean().optional().describe("The job belongs to this conversation's active Goal"),
  noNotify: z.boolean().optional().describe("Do not wake this conversation when the job ends"),
};

/** What the model should do after a launch. */
export function afterLaunch(job: Partial<Pick<RelayView, "ownerThreadId" | "notification">> = {}): string {
  return expectsNotice(job)
    ? "A notice should wake this conversation when the job ends. Give the user its id and end your turn; do not poll."
    : "No notice will be sent. Give the user the job's id; job_result reads it later.";
}
