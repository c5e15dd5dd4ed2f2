import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import which from "which";
import { shellCommand } from "../src/base/text.ts";
import { scratch, writeFiles } from "./support/scratch.ts";
import { CLI } from "./support/world.ts";

/** Each shell's way to list the completions of a line, given the script in the file `script`. */
const DRIVERS = {
  bash: (line) =>
    `source ./script; COMP_WORDS=(${shellCommand(line.split(" "))}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
     _ultracode_for_codex; printf '%s\\n' "\${COMPREPLY[@]}"`,
  // The completion system needs a terminal, so its three entry points are stood in for.
  zsh: (line) =>
    `compdef() {}; compset() { false }; source ./script; words=(${shellCommand(line.split(" "))}); CURRENT=$#words
     _describe() { print -rl -- \${(M)\${choices%%:*}:#$words[-1]*} }
     _files() { if [[ $1 == -/ ]]; then print -l $words[-1]*(N/); else print -l $words[-1]*(N); fi }
     _ultracode-for-codex`,
  fish: (line) => `source script; complete -C ${shellCommand([line])}`,
};

const CASES = {
  "doc": ["doctor"],
  "work": ["workflows", "worktrees"],
  "worktrees a": ["apply"],
  "run --agent-f": ["--agent-file-write"],
  "run --plain --agent-file-write ": ["disabled", "enabled", "workspace"],
  "run fl": ["flow.js", "flowers"],
  "run --cwd fl": ["flowers"],
  "run --model fl": [],
  "process start --posix": ["--posix-sh"],
  "completions z": ["zsh"],
};

for (const [shell, driver] of Object.entries(DRIVERS)) {
  Deno.test(
    { name: `${shell} completes commands, flags and values`, ignore: !which.sync(shell, { nothrow: true }) },
    () => {
      using directory = scratch();
      const script = spawnSync("env", ["node", CLI, "completions", shell], { encoding: "utf8" }).stdout;
      writeFiles(directory.path, { script, "flow.js": "", "flowers/rose": "" });
      const env = { HOME: join(directory.path, "home"), PATH: "/usr/bin:/bin" };
      for (const [typed, expected] of Object.entries(CASES)) {
        const program = driver(`ultracode-for-codex ${typed}`);
        const { stdout, stderr } = spawnSync(which.sync(shell), ["-c", program], {
          cwd: directory.path,
          env,
          encoding: "utf8",
        });
        const words = stdout.split("\n").filter(Boolean).map((line) => line.replace(/\/?(\t.*)?$/, ""));
        assert.deepEqual([words.sort(), stderr], [expected, ""], typed);
      }
    },
  );
}
