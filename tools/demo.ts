// `make demo`: a shipped example on the real Codex, with a scripted model in place of a hosted one.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import process from "node:process";
import { PINNED_CODEX } from "./pinned-codex.ts";
import { type ModelRequest, type Reply, startScriptedModel } from "./scripted-model.ts";

const SOURCE = [
  "export const average = (list) => list.reduce((sum, n) => sum + n, 0) / list.length;",
  "export const findUser = (db, name) => db.query(`SELECT * FROM users WHERE name = '${name}'`);",
  "export const readPort = (text) => Number.parseInt(text, 10) || 8080;",
];

/** What the scripted reviewer of each angle greps for, what it claims, and what the scripted sceptic answers. */
const PLOT = [
  {
    angle: "wrong results",
    word: "average",
    problem: "An empty list gives NaN.",
    isReal: true,
    reasoning: "0 / 0 is NaN, and nothing checks the length.",
  },
  {
    angle: "security",
    word: "SELECT",
    problem: "The name is pasted into SQL.",
    isReal: true,
    reasoning: "A quote in the name ends the string.",
  },
  {
    angle: "error handling",
    word: "parseInt",
    problem: "Bad text throws.",
    isReal: false,
    reasoning: "parseInt gives NaN, so the default applies.",
  },
];

function play({ prompt, outputs: [output] }: ModelRequest): Reply {
  const { word, problem, isReal, reasoning } = PLOT.find((part) =>
    prompt.includes(part.angle) || prompt.includes(part.problem)
  )!;
  if (output === undefined) return { kind: "run", command: `grep -Hn ${word} shop.js` };
  // The line number comes from the real sandboxed shell.
  const line = Number(/shop\.js:(\d+)/.exec(output)?.[1]);
  const answer = prompt.includes(problem) ? { isReal, reasoning } : [{ file: "shop.js", line, problem }];
  return { kind: "say", text: JSON.stringify(answer) };
}

// Not the system's temporary folder, where Codex's sandbox cannot keep its home.
const root = mkdtempSync("/var/tmp/ultracode-demo-");
try {
  const [project, codexHome] = [join(root, "project"), join(root, "codex")];
  mkdirSync(project);
  writeFileSync(join(project, "shop.js"), `${SOURCE.join("\n")}\n`);
  using model = await startScriptedModel(codexHome, { script: play, latency: () => 300 });
  console.error("Running examples/review-then-verify.js on the real Codex, in a throwaway home.");
  console.error("The model is scripted: no account is used, and the findings below are not a real model's.\n");
  const flags = ["--accept-llm-guide=v1", "--execution", "attached", "--progress", "plain", "--command", PINNED_CODEX];
  const argv = ["node", resolve("npm/dist/cli.js"), "run", resolve("examples/review-then-verify.js"), ...flags];
  const env = { ...process.env, ...model.env, CODEX_HOME: codexHome, ULTRACODE_FOR_CODEX_HOME: join(root, "state") };
  // Through `env`, because Deno runs itself in place of a child named `node`.
  [process.exitCode] = await once(spawn("env", argv, { cwd: project, env, stdio: "inherit" }), "exit");
} finally {
  rmSync(root, { recursive: true, force: true });
}
