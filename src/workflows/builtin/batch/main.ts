import type { ScriptGlobals } from "../../../script/globals.ts";

declare const agent: ScriptGlobals["agent"];
declare const parallel: ScriptGlobals["parallel"];
declare const phase: ScriptGlobals["phase"];
declare const args: { prompts?: string[] };

export const meta = {
  name: "batch",
  description: "Give each prompt to an agent of its own and return the answers in order",
  whenToUse: "Independent questions that need no planning or synthesis",
  dialect: "ultracode",
  phases: [{ title: "Batch", detail: "one agent for each prompt" }],
};

/** One answer for each prompt, null where its agent failed. */
export function run(): Promise<(string | null)[]> {
  phase("Batch");
  return parallel(
    (args.prompts ?? []).map((prompt, index) => () => agent(prompt, { label: `batch:${index + 1}` })),
  );
}
