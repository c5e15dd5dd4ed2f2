// Edit, test, review and land, on real projects with their real tools.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { lacks } from "../confinement/support.ts";
import { REPOSITORY } from "../support/world.ts";
import { filesIn } from "../workspace/support.ts";
import { projectWorld } from "./support.ts";

const NODE_FOLDER = dirname(execFileSync("sh", ["-c", "command -v node"], { encoding: "utf8" }));

const SCRIPT = `
const VERDICT = { type: "object", properties: { isSound: { type: "boolean" }, problems: { type: "string" } }, required: ["isSound", "problems"] };
return await parallel(args.parts.map((part) => async () => {
  const at = { worktree: part.name, thread: part.name };
  await agent(\`Port \${part.paths} to the new API.\`, at);
  for (let round = 0; round < 3; round++) {
    const tests = await exec(args.test, { worktree: part.name });
    const review = tests.ok &&
      await agent("Review the change here.", { worktree: part.name, readOnly: true, schema: VERDICT });
    if (review?.isSound) return worktree(part.name).keep(\`Port \${part.name}\`);
    if (round < 2) await agent(\`Mend this:\\n\${review?.problems ?? tests.stdout + tests.stderr}\`, at);
  }
  await worktree(part.name).discard();
}));`;

function nodeProject(version: string, more: Record<string, string>) {
  const manifest = (fields: object) => JSON.stringify({ version: "1.0.0", ...fields });
  return {
    ".gitignore": "node_modules\n",
    "package.json": manifest({
      name: "top",
      workspaces: ["lib"],
      dependencies: { lib: version },
      scripts: { test: "check" },
    }),
    "lib/package.json": manifest({ name: "lib", bin: { check: "check.js" } }),
    "lib/check.js":
      `#!/usr/bin/env node\nrequire("assert").equal(require(require.resolve("lib", { paths: ["."] })), 42);\n`,
    "lib/index.js": "module.exports = 42;\n",
    ...more,
  };
}

const PYTHON = {
  ".gitignore": ".venv\n*.egg-info\n__pycache__\n",
  "pyproject.toml": `[project]\nname = "lib"\nversion = "1"\n[project.scripts]\ncheck = "lib:check"\n`,
  "src/lib/__init__.py": "VALUE = 42\ndef check():\n  assert VALUE == 6 * 7\n",
};
const venv = (at: string) =>
  `python3 -m venv --system-site-packages --without-pip ${at} && ${at}/bin/python -m pip install -q --no-index --no-build-isolation -e .`;

/** Each has one file with a 42, without which its tests fail. */
const PROJECTS = {
  "npm workspaces": {
    files: nodeProject("*", {}),
    file: "lib/index.js",
    install: "npm install --offline",
    test: "npm test",
  },
  "pnpm": {
    files: nodeProject("workspace:*", { "pnpm-workspace.yaml": "packages: [lib]\n" }),
    file: "lib/index.js",
    install: "node ../pnpm/bin/pnpm.cjs install --offline",
    test: "node $HOME/../pnpm/bin/pnpm.cjs test",
  },
  "editable Python": {
    files: PYTHON,
    file: "src/lib/__init__.py",
    install: venv(".venv"),
    test: ".venv/bin/check",
    needs: "/usr/bin/pip3",
  },
  "editable Python in an activated environment elsewhere": {
    files: PYTHON,
    file: "src/lib/__init__.py",
    install: venv("../env"),
    test: "check",
    needs: "/usr/bin/pip3",
  },
  "cargo": {
    files: {
      ".gitignore": "target\n",
      "Cargo.toml": `[package]\nname = "a"\nversion = "0.1.0"\n[lib]\ndoctest = false\n`,
      "src/lib.rs": "const VALUE: i32 = 42;\n#[test]\nfn is_right() { assert_eq!(VALUE, 6 * 7); }\n",
    },
    file: "src/lib.rs",
    install: "cargo test -q --offline",
    test: "cargo test -q --offline",
    needs: "/usr/bin/cargo",
  },
};

for (const [name, { files, file, install, test, needs }] of Object.entries(PROJECTS)) {
  Deno.test(`${name}: a worktree's tests run its own code, and only kept work lands`, {
    ignore: !!needs && lacks(needs, "--version"),
  }, async () => {
    // Both parts break the code. Only the one that is called good mends it, and that takes its thread's first prompt.
    const script = ({ prompt, latest, body, schema }) => {
      if (body.input.at(-1).role !== "user") {
        return { kind: "say", text: schema ? `{"isSound":true,"problems":""}` : "Done." };
      }
      if (schema) return { kind: "run", command: "git status --short" };
      const mending = prompt.includes("good")
        ? `sed -i s/411/42/ ${file}; echo ported > good.txt`
        : "echo tried > bad.txt";
      return { kind: "run", command: latest.startsWith("Port") ? `sed -i s/42/411/ ${file}` : mending };
    };
    await using world = await projectWorld(files, { script, isUnprivileged: name === "npm workspaces" });
    world.env.PATH = [join(world.root, "bin"), join(world.root, "env/bin"), "/usr/bin", "/bin", NODE_FOLDER].join(":");
    if (name === "pnpm") {
      cpSync(join(REPOSITORY, "tests/programs/node_modules/pnpm"), join(world.root, "pnpm"), { recursive: true });
    }
    const outside = (command: string) =>
      execFileSync("sh", ["-c", command], { cwd: world.project, env: world.env, stdio: "pipe" });
    outside(`${install} && ${test} && git add -A && git commit -q --allow-empty -m installed`);
    const state = () => [filesIn(world.project), filesIn(join(world.project, ".git"))];
    const before = state();

    const parts = ["good", "bad"].map((part) => ({ name: part, paths: part }));
    const run = await world.play(SCRIPT, "--args", JSON.stringify({ parts, test }));
    assert.deepEqual(run.json, [{ worktree: "good", kept: true, files: ["good.txt"] }, null]);
    const results = (part: string) =>
      run.named("workflow.command.completed").filter(({ worktree }) => worktree === part).map(({ ok }) => ok);
    assert.deepEqual([results("good"), results("bad")], [[false, true], [false, false, false]]);
    assert.deepEqual([run.named("workflow.completed")[0].partial, run.named("workflow.notice"), state()], [
      false,
      [],
      before,
    ]);
    assert.deepEqual(await world.listed(run.runId), ["good kept*", "bad discarded"]);

    assert.equal((await world.cli("worktrees", "apply", run.runId, "--commit")).code, 0);
    assert.equal(world.git("-c", "safe.directory=*", "show", "--format=%s", "--name-only"), "Port good\n\ngood.txt\n");
    assert.deepEqual([readFileSync(join(world.project, file), "utf8"), await world.listed(run.runId)], [files[file], [
      "good applied",
      "bad discarded",
    ]]);
  });
}
