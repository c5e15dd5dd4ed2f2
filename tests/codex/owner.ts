// A program that owns a backend with one running command, for tests that signal it.
import process from "node:process";
import { createCodexBackend } from "../../src/backends/codex/backend.ts";
import { PINNED_CODEX } from "../../tools/pinned-codex.ts";
import { recorder, specOf } from "./rig.ts";

const { signal } = new AbortController();
const backend = createCodexBackend({ command: PINNED_CODEX, cwd: process.cwd(), verbosity: "low" });
await backend.prepare({ model: undefined, effort: "low", otherModels: [], mcpServers: [] }, signal);

async function ask(prompt: string) {
  return (await backend.open(specOf({ cwd: process.cwd() }), recorder().observer, signal)).turn(prompt);
}

process.on("SIGINT", async () => console.log(await ask("[[say:answered after Ctrl-C]]")));
await ask("[[run:sleep 600]] [[turns:100]]");
