// Commands, worktrees and threads.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { sumOf } from "../src/base/collections.ts";
import { manyFiles } from "../tests/builtins/reviewer.ts";
import { commitFiles, writeFiles } from "../tests/support/scratch.ts";
import { ACCEPT, createWorld, portable, type World } from "../tests/support/world.ts";
import { PINNED_CODEX } from "../tools/pinned-codex.ts";
import { type CacheUse, PromptCache } from "../tools/scripted-model/cache.ts";
import { execute, median, medians, ratio, type Row, timed } from "./measure.ts";
import { cli, program } from "./programs.ts";

const COMMANDS = 40;

async function play(world: World, body: string, ...flags: string[]): Promise<unknown> {
  return JSON.parse(await cli(world, "run", ACCEPT, "--execution", "attached", "--script", portable(body), ...flags));
}

/** What each further command costs, so a run of one is taken off. */
async function commands(): Promise<Row> {
  await using world = await createWorld();
  commitFiles(world.project, manyFiles(500, 2000));
  const ours = (count: number): Promise<unknown> =>
    play(world, `for (let n = 0; n < ${count}; n++) if (!(await exec("true")).ok) throw new Error("It failed.")`);
  const profile = `permissions.p={filesystem={":root"="read",${JSON.stringify(world.stateRoot)}="deny"},` +
    "network={enabled=true,allow_local_binding=true,domains={}}}";
  const bare = (...options: string[]) => async (): Promise<void> => {
    for (let n = 0; n < COMMANDS; n++) await execute(program(world, PINNED_CODEX, "sandbox", ...options, "--", "true"));
  };
  const [many, one, alone] = await medians(
    3,
    () => ours(COMMANDS + 1),
    () => ours(1),
    bare("-P", "p", "-c", profile, "-c", "features.network_proxy=true"),
  );
  return ratio(
    '`exec("true")`, against `codex sandbox` with one hidden path and a private loopback',
    (many - one) / COMMANDS,
    alone / COMMANDS,
    1.3,
  );
}

/** What a command costs more in a new worktree than in the project. */
async function worktree(): Promise<Row> {
  await using world = await createWorld();
  commitFiles(world.project, { ...manyFiles(5000, 2000), ".gitignore": "node_modules\n" });
  writeFiles(world.project, manyFiles(5, 2000, "uncommitted"));
  for (let n = 0; n < 300; n++) {
    const files = Array.from(
      { length: 50 },
      (_, file) => [`node_modules/p${n}/lib${file % 5}/${file}.js`, randomBytes(20_000)],
    );
    writeFiles(world.project, Object.fromEntries(files));
  }
  const run = (options: string): Promise<number> =>
    timed(() =>
      play(
        world,
        `await exec("true", ${options})`,
        "--agent-file-write",
        "enabled",
        "--worktree-retention",
        "preserve-all",
      )
    );
  const byHand = `git worktree add --quiet --detach "$1" && cp -a node_modules "$1"`;
  const [ours, theirs]: [number[], number[]] = [[], []];
  for (let round = 0; round < 5; round++) {
    await execute(program(world, "sync"));
    ours.push(await run(`{ worktree: "a" }`) - await run("{}"));
    await execute(program(world, "sync"));
    theirs.push(await timed(() => execute(program(world, "sh", "-c", byHand, "sh", join(world.root, `copy${round}`)))));
  }
  const name = "A worktree of 5,000 files with 300 MB of dependencies, against `git worktree add` and `cp -a`";
  return ratio(name, median(ours), median(theirs), 1.3);
}

async function* parts(): AsyncIterable<Row> {
  const [cache, fixes] = [new PromptCache(), [] as CacheUse[]];
  await using world = await createWorld({
    script({ body, latest }) {
      const use = cache.take(body);
      if (latest.startsWith("Mend")) fixes.push(use);
      return body.input.at(-1)!.role === "user"
        ? { kind: "run", command: "echo >> work; seq 500" }
        : { kind: "say", text: "Done." };
    },
  });
  commitFiles(world.project, {});
  const body = `return parallel(Array.from({ length: 100 }, (_, n) => async () => {
    const at = { worktree: "part" + n, thread: "part" + n };
    await agent("Port part " + n, at);
    const { stdout } = await exec("ls .. | wc -l", { worktree: at.worktree });
    await agent("Mend this: one test fails.", at);
    return await worktree(at.worktree).keep(), Number(stdout);
  }))`;
  const counts = await play(world, body, "--agent-file-write", "enabled", "--agent-concurrency", "8") as number[];
  yield {
    name: "Directories held by 100 parts at concurrency 8",
    detail: "",
    value: Math.max(...counts),
    target: 20,
    unit: "",
  };
  const [read, total] = [sumOf(fixes, (use) => use.read), sumOf(fixes, (use) => use.total)];
  const name = "Input of their fix rounds that the provider's cache does not hold";
  yield { name, detail: `${total - read} of ${total} tokens`, value: 100 - 100 * read / total, target: 10, unit: "%" };
}

/** Their speed targets. */
export async function* suite(): AsyncIterable<Row> {
  yield await commands();
  yield await worktree();
  yield* parts();
}
