// `.env` files, `--agent-read`, and credentials in git's settings.
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { isHarmlessDotenv } from "../../src/confinement/dotenv.ts";
import { commitFiles, git, scratch, writeFiles } from "../support/scratch.ts";
import { createWorld, ultracode } from "../support/world.ts";
import { asking, assertRefused, noticesOf, printed, WRITE } from "./support.ts";

Deno.test("a .env is harmless only if every line plainly is", () => {
  using folder = scratch();
  const isHarmless = (
    text,
    name = ".env",
  ) => (writeFiles(folder.path, { [name]: text }), isHarmlessDotenv(join(folder.path, name)));
  const harmless = [
    "",
    "DB=sqlite\n\nexport PORT = 3000 # the usual\nHOST='127.0.0.1'",
    'URL="postgres://localhost:5432/app"\r\nAPI_KEY=\r\n',
    "# ----------------------- Internationalization -----\n# DEBUG=1",
  ];
  const secret = [
    ...["STRIPE_SK", "DB_PW", "HASH_SALT", "PRIVATE_ID", "api_key"].map((name) => `${name}=a`),
    ...["0123456789abcdef", "a b", '"a b"', "$(cat x)", '"open', "p@ss!"].map((value) => `A=${value}`),
    ...["u:p@db/app", "a.invalid/?k=1", "a.invalid/#k", "a.invalid/hooks/0123456789abcdef"].map((url) =>
      `A=https://${url}`
    ),
    "# DB_PASSWORD=a",
    "A=1 # was 0123456789abcdef0",
    "not an assignment",
    new Uint8Array([255, 254, 65, 0]),
  ];
  assert.deepEqual([harmless.filter((text) => !isHarmless(text)), secret.filter((text) => isHarmless(text))], [[], []]);
  assert.deepEqual([".env.local", "test.env", ".npmrc"].map((name) => isHarmless("a=b", name)), [true, true, false]);
});

Deno.test("--agent-read opens what it names and no more, and neither kind of .env reaches evidence or git", async () => {
  const bodies = [];
  await using world = await createWorld({ onRequest: (body) => bodies.push(JSON.stringify(body)) });
  commitFiles(world.project, { "a.txt": "a" });
  writeFiles(world.project, { ".env": "DB=sqlite\n", ".env.prod": "TOKEN=one\n", "b.pem": "two\n" });
  writeFiles(world.home, { ".aws/config": "three\n", ".aws/credentials": "four\n" });
  const read = asking(
    `cat .env .env.prod b.pem ~/.aws/config ~/.aws/credentials ${world.stateRoot}/workspaces/*/*/*/*/script.js 2>/dev/null; true`,
  );
  const plain = await world.run(...read);
  assert.deepEqual([printed(plain), noticesOf(plain).split(". If")[0]], [
    "DB=sqlite\n",
    "Hidden from agents: .env.prod, b.pem",
  ]);
  assert.match(bodies.at(-1), /hidden from you, as are \\".env.prod\\", \\"b.pem\\"/);
  const grants = ["--agent-read", join(world.project, ".env.prod"), "--agent-read", `~/.aws/config,${world.stateRoot}`];
  const granted = await world.run(...read, ...grants);
  assert.equal(printed(granted), "DB=sqlite\nTOKEN=one\nthree\n");
  assert.match(
    (await world.run("--resume-from-run-id", granted.runId)).json.failure.error,
    /had --agent-read \.env\.prod,/,
  );

  const script = ultracode(
    `return [await changeEvidence(), await agent("[[run:git add -A; git ls-files]]", { isolation: "worktree" })]`,
  );
  const { json: [evidence, listing] } = await world.run("--script", script, ...grants, ...WRITE);
  assert.doesNotMatch(JSON.stringify(evidence), /sqlite|TOKEN=one/);
  assert.match(listing, /"a\.txt\\n"/);

  symlinkSync(join(world.home, ".aws/credentials"), join(world.project, ".env.link"));
  await assertRefused(world, /a link\. If you mean .*credentials, name that/, "--agent-read", ".env.link");
  await assertRefused(world, /\.env\.absent, which does not exist/, "--agent-read", ".env.absent");
});

Deno.test("credentials in git's settings are hidden, and git still works", async () => {
  const bodies = [];
  await using world = await createWorld({ onRequest: (body) => bodies.push(JSON.stringify(body)) });
  commitFiles(world.project, { "sub/a.txt": "a" });
  git(world.project, "remote", "add", "origin", "https://me:HIDDEN@example.invalid/a.git");
  git(world.project, "config", "include.path", join(world.root, "ci.config"));
  writeFiles(world.root, {
    "ci.config": `[http "https://example.invalid/"]\nextraheader = AUTHORIZATION: basic HIDDEN`,
  });
  writeFiles(world.home, {
    ".gitconfig": `[github]\ntoken = HIDDEN\n[user]\nname = "A \\"B\\""\nemail = a@example.invalid`,
  });
  const command =
    `git remote get-url origin; git config user.name; (cd / && git -C "$OLDPWD/sub" log --format=%s); git status -s; ` +
    `(git config -l; git remote -v; cat ${world.project}/.git/config ../ci.config ~/.gitconfig; grep -r HIDDE[N] $TMPDIR/..) 2>&1 | grep -c HIDDE[N]; ` +
    "git init -q $TMPDIR/new && cd $TMPDIR/new && git commit -q --allow-empty -m other && git log --format=%s && git remote";
  for (const [options, ...flags] of [["{}"], ["{}", ...WRITE], [`{ isolation: "worktree" }`, ...WRITE]]) {
    const run = await world.run(...asking(command, options), ...flags);
    assert.equal(printed(run), `https://example.invalid/a.git\nA "B"\nstart\n0\nother\n`);
  }
  assert.doesNotMatch(bodies.join(), /HIDDEN/);
});

Deno.test("where git cannot work without the file, the launch is refused until it is granted", async () => {
  await using world = await createWorld();
  const library = join(world.root, "library");
  commitFiles(library, { "a.txt": "a" });
  commitFiles(world.project, {});
  git(world.project, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "library");
  git(join(world.project, "library"), "remote", "set-url", "origin", "https://me@example.invalid/a.git");
  assert.match(printed(await world.run(...asking("git -C library remote -v"))), /me@example/);
  git(join(world.project, "library"), "remote", "set-url", "origin", "https://me:HIDDEN@example.invalid/a.git");
  await assertRefused(world, /hold a credential.*Move it.*--agent-read \S+\/modules\/library\/config\./);
  assert.match(
    printed(await world.run(...asking("git status -s"), "--agent-read", ".git/modules/library/config")),
    /A {2}library/,
  );
});
