// Runs or resumes one workflow through the built library, and kills itself just before its nth write or child process.
import childProcess from "node:child_process";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import process from "node:process";

const [library, log, countdown, runId] = process.argv.slice(2);
const { appendFileSync, readdirSync, writeFileSync } = fs;
let left = Number(countdown);
for (
  const [owner, names] of [[childProcess, ["spawn"]], [fs, ["writeFileSync", "writeSync", "renameSync", "rmSync"]]]
) {
  for (const name of names) {
    const original = owner[name];
    owner[name] = (...args) => (--left || process.kill(process.pid, "SIGKILL"), original(...args));
  }
}
syncBuiltinESMExports();
const { resume, run, standIn } = await import(library);

const script = `export const meta = { name: "crash", description: "Edit, test, review" }
return parallel(["a", "b", "c"].map((name) => async () => {
  const at = (step) => ({ worktree: name, label: name + step });
  const seen = [await agent("write first", { ...at(1), thread: name }), (await exec(name + 2, at(2))).stdout];
  if (name === "b") await worktree(name).discard();
  seen.push(await agent("write second", { ...at(3), thread: name }));
  seen.push(...await parallel([4, 5].map((step) => agent("look", { ...at(step), readOnly: true }))));
  return [seen, await worktree(name).keep()];
}))`;

function work(label, { cwd }, file) {
  appendFileSync(log, `${label}\n`);
  if (file) writeFileSync(join(cwd, file), label);
  return readdirSync(cwd).filter((name) => name !== ".git").sort().join();
}

const backend = standIn((prompt, spec) => work(spec.label, spec, prompt.split(" ")[1]), {
  exec: (command, spec) => ({ stdout: work(command, spec, "built") }),
});
const options = { backend, agentFileWrite: "enabled", agentConcurrency: 1 };
const { outcome } = await (runId ? resume(runId, options) : run({ selector: { script }, ...options }));
console.log(JSON.stringify({ outcome: await outcome, points: Number(countdown) - left }));
