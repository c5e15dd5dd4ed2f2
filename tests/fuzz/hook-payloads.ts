// Feeds every hook damaged payloads. It runs in a process of its own, since it needs its own state root.
import assert from "node:assert/strict";
import process from "node:process";
import fc from "fast-check";
import { HOOK_EVENTS } from "../../src/host/hooks/definitions.ts";
import { handleHook } from "../../src/host/hooks/mod.ts";
import { THREAD } from "../relay/planted.ts";
import { fieldDamage, runs } from "./damage.ts";

const WORDS = [
  "ultracode-for-codex",
  "status",
  "run",
  "while",
  "until",
  "do",
  "done",
  "if",
  "then",
  "fi",
  "case",
  "in",
];
const SIGNS = ["$(", ")", "(", "${", "}", "{", "`", "'", '"', "\\", "<<a", "\n", ";", "&", "|", "[[", "((", "=", "#"];
const text = fc.array(fc.constantFrom(...WORDS, ...SIGNS, "env", "sh -c", "make", "git", "sleep", "SECRET"), {
  size: "medium",
})
  .map((words) => words.join(" "));
const payload = fc.record({
  session_id: fc.constant(THREAD),
  turn_id: fc.constant("turn-0001"),
  cwd: fc.constant(process.env.CODEX_HOME),
  tool_use_id: fc.constant("exec-0001"),
  transcript_path: fc.constantFrom("/nonexistent", "/", import.meta.filename),
  agent_id: fc.constantFrom(undefined, undefined, "the-child"),
  prompt: text,
  tool_name: fc.constantFrom("Bash", "Bash", "mcp__ultracode__job_result", "mcp__ultracode__process_start"),
  tool_input: fc.record({ command: text, id: text, wait: fc.boolean() }),
  tool_response: fc.oneof(text, fc.jsonValue()),
});

let answers = 0;
await fc.assert(
  fc.asyncProperty(fc.constantFrom(...HOOK_EVENTS), payload, fieldDamage, async (event, sound, change) => {
    // With no transcript, Stop would hold the turn for the job.
    const answer = await handleHook(event, JSON.parse(change(JSON.stringify(sound))), { signal: AbortSignal.abort() });
    assert.doesNotMatch(answer, /SECRET/);
    if (answer) answers++;
  }),
  runs(1500),
);
console.log(String(answers));
