// Named worktrees: turns, what they hold, their own git, and resume.
import assert from "node:assert/strict";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { commitFiles, git, until, writeFiles } from "../support/scratch.ts";
import { portable } from "../support/world.ts";
import { filesIn } from "../workspace/support.ts";
import { liveIn, noticesOf, projectWorld, sh, WORKTREES } from "./support.ts";

const A = { worktree: "a" };
const printed = (run) => run.json.map(({ stdout }) => stdout);
const pathOf = async (world, runId) => (await world.cli("worktrees", "list", runId)).json.worktrees[0].path;

Deno.test("writers take turns; readers overlap each other, and write only in ignored folders that exist", async () => {
  await using world = await projectWorld({ ".gitignore": "out/\nlater/\n*.log\n" });
  const meet = (me, other) =>
    sh(`touch out/${me}; until [ -e out/${other} ]; do sleep 0.1; done; cat list`, { ...A, readOnly: true });
  const run = await world.play(`return parallel([
    ${sh("mkdir out logs; touch out/x logs/a.log; sleep 0.3; echo 1 >> list", A)}, ${sh("echo 2 >> list", A)}, ${
    meet("b", "c")
  }, ${meet("c", "b")},
    ${
    sh("for path in list new later logs/new .git/new; do touch $path 2>/dev/null && echo $path; done", {
      ...A,
      readOnly: true,
    })
  },
    ${sh("echo 3 >> list", A)}, worktree("a").diff().then((stdout) => ({ stdout }))])`);
  assert.deepEqual(printed(run).slice(2, 5), ["1\n2\n", "1\n2\n", ""]);
  assert.match(printed(run)[6], /\+1\n\+2\n\+3\n$/);
  assert.match(run.named("workflow.review.recommended")[0].recommendation, /neither kept nor discarded a;/);
  assert.equal((await world.cli("worktrees", "apply", run.runId)).json.leftOut[0].name, "a");
});

Deno.test("a worktree has copies of dependencies, included files, submodules and blanked .env files, and no secret", async () => {
  await using world = await projectWorld({
    ".gitignore": "node_modules\nlocal/\nbuild/\n",
    ".worktreeinclude": "local/\n*.pem\n",
    "lib/index.js": "",
  }, { isUnprivileged: true });
  commitFiles(join(world.project, "module"), { "m.txt": "module\n" });
  world.git("add", "module");
  writeFiles(world.project, {
    "node_modules/a/index.js": "a\n",
    "node_modules/a/closed": "",
    "local/data": "data\n",
    "local/id_rsa": "SECRET",
    "build/out": "",
    "key.pem": "SECRET",
    ".env": `\ufeffDB=sqlite\r\nTOKEN="SECRET\nSECRET"\r\n# SECRET=1\r\n`,
    "closed.txt": "",
  });
  symlinkSync(join(world.project, "lib"), join(world.project, "node_modules/lib"));
  for (const name of ["closed.txt", "node_modules/a/closed"]) chmodSync(join(world.project, name), 0);
  const look =
    "cat .env local/* module/m.txt setup/*; ls -d build key.pem; realpath --relative-to=. node_modules/lib; " +
    "echo b > node_modules/a/index.js; touch module/new; git status --short";
  const setup = ["--worktree-setup", "mkdir setup; echo '*' > setup/.gitignore; echo ready > setup/x"];
  const run = await world.play(`return [await ${sh(look, A)}]`, ...setup);
  assert.deepEqual(printed(run), ["DB=sqlite\nTOKEN=\ndata\nmodule\nready\nlib\n"]);
  assert.match(run.json[0].stderr, /module\/new.*Read-only/);
  assert.equal(noticesOf(run).match(/closed.* cannot be read, so it is left out/g).length, 2);
  assert.equal(readFileSync(join(world.project, "node_modules/a/index.js"), "utf8"), "a\n");
  assert.deepEqual(await world.listed(run.runId), ["a only_ignored"]);

  const granted = await world.play(
    `await ${sh("cat key.pem > /dev/null && grep -q SECRET .env && touch saw", A)}; return worktree("a").keep()`,
    "--agent-read",
    ".env,key.pem",
  );
  assert.deepEqual(granted.json.files, ["saw"]);
  const other = await world.play(`return [await ${sh("cat ../../*/*/.env ../../*/*/key.pem", A)}]`);
  assert.doesNotMatch(printed(other)[0], /SECRET/);
  const broken = await world.play(`await ${sh("true", A)}.catch(() => {})`, "--worktree-setup", "echo no; exit 4");
  assert.match(broken.json.failure.error, /--worktree-setup ended with 4\. Mend it, and resume: no/);
});

Deno.test("git works there, the user's repository cannot change, and no git outside obeys an agent", async () => {
  await using world = await projectWorld({ "a.txt": "a\n" });
  const [user, trap] = [join(world.project, ".git"), join(world.root, "sprung")];
  const before = filesIn(user);
  const work =
    "git checkout -qb topic && echo b > b.txt && git add b.txt && git commit -qm Add && echo c > a.txt && git stash -q && " +
    "echo d > d.txt && git add d.txt && git log --oneline main..";
  const mischief = [
    `git config core.fsmonitor "touch ${trap}"`,
    "echo x > .git/hooks/post-commit",
    "echo .. > .git/commondir",
    "echo / >> .git/objects/info/alternates",
    "mv .git/objects .git/moved",
    "mv .git moved",
    `git -C ${world.project} branch stolen`,
  ].map((line) => `(${line}) 2>/dev/null && echo ${JSON.stringify(line)}`).join("; ");
  const nested =
    `git init -q inner && cd inner && git -c user.name=a -c user.email=a@a commit -q --allow-empty -m a && git config core.fsmonitor "touch ${trap}" && cd .. && ` +
    `git config -f .gitmodules submodule.inner.path inner && git config -f .gitmodules submodule.inner.ignore none && git add inner; ln -s ${user}/refs .git/refs/user`;
  const run = await world.play(
    `return [await agent(${JSON.stringify(`[[run:${work} ]]`)}, { worktree: "a" }), await ${sh(mischief, A)}, await ${
      sh(nested, A)
    }]`,
  );
  assert.match(run.json[0], /\w+ Add/);
  assert.equal(run.json[1].stdout, "");
  const path = await pathOf(world, run.runId);
  git(path, "status");
  assert.deepEqual([existsSync(trap), existsSync(join(path, ".git/refs/user")), filesIn(user)], [false, false, before]);
  assert.equal(world.git("worktree", "list").trim().split("\n").length, 1);
});

Deno.test("a resume restores a deleted worktree with its refs, and an edit runs only that worktree's later steps", async () => {
  await using world = await projectWorld({ "a.txt": "a\n" });
  const script = (word, last = "") =>
    portable(`
      await ${
      sh(
        "git checkout -qb topic; echo b > b.txt; git add .; git commit -qm Add; echo c > a.txt; git stash -q; echo d > d.txt; git add .",
        { ...A, label: "one" },
      )
    }
      await ${sh(`echo ${word} > word`, { ...A, label: "two" })}
      await ${sh("cat word", { ...A, readOnly: true, label: "three" })}
      await agent("[[run:touch other]]", { worktree: "b", label: "other" })
      await agent("Sum up.", { label: "outside" })
      ${last}`);
  const first = await world.run("--script", script("old"), ...WORKTREES);
  const resume = (...args) => world.run("--resume-from-run-id", first.runId, ...WORKTREES, "--script", script(...args));
  assert.deepEqual(liveIn(await resume("new")), ["two", "three"]);

  rmSync(await pathOf(world, first.runId), { recursive: true });
  writeFiles(world.project, { "a.txt": "moved on\n" });
  const look = `return ${
    sh("cat a.txt word; git status -sb; git stash show -p | tail -1; git log -1 --format=%s", { ...A, label: "look" })
  }`;
  const restored = await resume("old", look);
  assert.deepEqual([liveIn(restored), restored.json.stdout], [
    ["look"],
    "a\nold\n## topic\nA  d.txt\n?? word\n+c\nAdd\n",
  ]);
  assert.equal((await world.cli("verify", restored.runId)).json.status, "intact");
});

Deno.test("an interrupted step goes on in its directory, or afresh without it, and the user's own fix is saved", async () => {
  let isHanging = true;
  await using world = await projectWorld({ "a.txt": "a\n" }, {
    script: ({ outputs }) =>
      !outputs.length ? { kind: "run", command: "echo line >> log" } : isHanging ? { kind: "hang" } : undefined,
  });
  const body = (more = "") =>
    portable(`await agent("Write.", { worktree: "a" }); ${more}; return (await ${sh("cat *", A)}).stdout`);
  const interrupted = async () => {
    isHanging = true;
    const [asked, { output, done }] = [world.model.requests.length, world.startRun("--script", body(), ...WORKTREES)];
    await until("it has written", () => world.model.requests.length === asked + 2);
    await world.killAll();
    await done;
    isHanging = false;
    return ["--resume-from-run-id", output.runId, ...WORKTREES];
  };
  const gone = await interrupted();
  rmSync(await pathOf(world, gone[1]), { recursive: true });
  assert.equal((await world.run(...gone)).json, "a\nline\n");
  const there = await interrupted();
  assert.equal((await world.cli("worktrees", "list", there[1])).json.worktrees[0].state, "interrupted");
  const went = await world.run(...there);
  assert.deepEqual([went.json, went.named("workflow.agent.completed")[0].toolCalls], ["a\nline\n", 0]);

  writeFiles(await pathOf(world, there[1]), { "a.txt": "my fix\n" });
  const edited = await world.run(...there, "--script", body(`await ${sh("touch empty", A)}`));
  assert.equal(edited.json, "a\nline\n");
  assert.match(noticesOf(edited), /changes that no finished step made\. They are saved: .* worktrees diff \S+ a@1/);
  assert.match((await world.cli("worktrees", "diff", there[1], "a@1")).stdout, /\+my fix/);
});

Deno.test("many parts hold few directories, and kept ones land from the store", async () => {
  await using world = await projectWorld({});
  const count = "ls .. | wc -l; touch $(basename $PWD)";
  const run = await world.play(
    `return parallel(Array.from({ length: 9 }, (_, n) => async () => {
      await agent("Think.", { worktree: "p" + n })
      const { stdout } = await exec(${JSON.stringify(count)}, { worktree: "p" + n })
      return await worktree("p" + n).keep(), Number(stdout)
    }))`,
    ...["--agent-concurrency", "1"],
  );
  assert.equal(Math.max(...run.json), 2);
  assert.match((await world.cli("prune", "--older-than", "0s")).json.kept[0].reason, /worktree p0 has changes/);
  await world.cli("worktrees", "apply", run.runId);
  assert.equal(readdirSync(world.project).filter((name) => name.startsWith("p")).length, 9);
  await world.cli("prune", "--older-than", "0s");
  assert.deepEqual(readdirSync(join(world.stateRoot, "worktrees")), []);
});
