import type { JsonObject } from "../../base/json.ts";
import { namesClaudeTools } from "../../script/claude-tools.ts";
import type { AgentSpec } from "../backend.ts";
import type { Shell } from "../codex/commands.ts";
import { projectInstructions, userInstructions } from "../project-docs.ts";
import { agentInstructions, BASE_INSTRUCTIONS, schemaMessage } from "../prompts.ts";
import { OUTPUT_TOOL } from "./protocol.ts";

/** Follows an interrupt, which Claude Code tells the model was the user's doing. */
export const RECONNECT_MESSAGE = "That interruption was only a lost connection. The tool results above stand, so do " +
  "not repeat those calls. Continue, and finish the task. If you had begun your final message, give it again, whole.";

/** Codex's models know this command, and Claude does not. */
const PATCHING = `\`apply_patch\` is a shell command. Unchanged lines begin with a space, and there are no line numbers:
apply_patch <<'PATCH'
*** Begin Patch
*** Update File: src/old.py
@@
 unchanged line
-removed line
+added line
*** Add File: src/new.py
+its first line
*** Delete File: src/gone.py
*** End Patch
PATCH`;

const OTHER_TOOLS = "Your task names tools that you lack. For Read, Grep, Glob, Bash, Edit and Write use the shell. " +
  "You have no WebFetch, subagents, skills or user to ask.";

/** The system prompt of one agent. What agents share comes first, for the provider's cache. */
export function systemPrompt(spec: AgentSpec, shell: Shell, notice: (message: string) => void): string[] {
  const { sandbox, config, codexHome } = shell;
  const ownRules = [
    sandbox.canWrite && PATCHING,
    namesClaudeTools(`${spec.instructions}\n${spec.prompt}`) && OTHER_TOOLS,
  ];
  return [
    BASE_INSTRUCTIONS,
    userInstructions(codexHome),
    projectInstructions(sandbox, config, notice),
    agentInstructions({ ...spec, cwd: sandbox.cwd }, sandbox, ownRules),
  ].filter((part) => part !== undefined);
}

/** How to give an answer that has a schema: through Claude Code's tool, or as text if that would not take it. */
export function answerRule(schema: JsonObject, hasTool: boolean): string {
  return hasTool ? `Give your final message, also a corrected one, by calling ${OUTPUT_TOOL}.` : schemaMessage(schema);
}
