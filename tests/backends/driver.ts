// Runs one workflow through the library, on the backend that its first argument names. The second holds the options, as
// JSON. It prints the events on stderr and the outcome on stdout.
import process from "node:process";
import { resume, run } from "../../mod.ts";
import { ClaudeBackend } from "../../src/backends/claude/backend.ts";
import { claimProcess } from "../../src/base/product.ts";
import { findCodex } from "../../src/codex/locate.ts";

// As the command does, which lets it tune Node.
claimProcess();
const [provider, json] = process.argv.slice(2);
const { runId, ...given } = JSON.parse(json!);
const backend = provider === "claude" ? new ClaudeBackend({ codex: findCodex(), cwd: process.cwd() }) : undefined;
const options = { ...given, backend };
const { events, outcome } = await (runId ? resume(runId, options) : run(options));
for await (const event of events) console.error(JSON.stringify(event));
console.log(JSON.stringify(await outcome));
