// Reading a change, what a review sends to the model, and making a worktree.
import { claim, lenses, manyFiles, reviewWorld } from "../tests/builtins/reviewer.ts";
import { commitFiles, writeFiles } from "../tests/support/scratch.ts";
import { ACCEPT, createWorld } from "../tests/support/world.ts";
import { execute, medians, ratio, type Row } from "./measure.ts";
import { cli, program } from "./programs.ts";

const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;

/** `--validate` reads and shards the change as a run does. Start-up is `--validate` of a built-in that reads nothing. */
async function evidence(): Promise<Row> {
  await using world = await createWorld();
  commitFiles(world.project, manyFiles(2500, 950));
  writeFiles(world.project, manyFiles(2500, 950, "changed"));
  const validate = (name: string): Promise<string> => cli(world, "run", ACCEPT, "--validate", "--name", name);
  const diff = (): Promise<string> => execute(program(world, "git", "diff"));
  if (JSON.parse(await validate("code-review")).evidence.allowedFileRefs !== 2500) {
    throw new Error("Files are missing.");
  }
  const [ours, git, startUp] = await medians(9, () => validate("code-review"), diff, () => validate("batch"));
  const name = `Evidence for 2,500 files and ${megabytes((await diff()).length)}, against \`git diff\` plus start-up`;
  const detail = `${ours.toFixed(0)} ms against ${git.toFixed(0)} + ${startUp.toFixed(0)} ms`;
  return { ...ratio(name, ours, git + startUp, 3), detail };
}

/** Every lens reads every file, and no candidate is a duplicate. No agent uses a tool, which would add requests. */
async function bytesSent(): Promise<Row> {
  await using world = await reviewWorld();
  const files = manyFiles(50, 2000);
  const paths = Object.keys(files);
  world.change(files);
  let serial = 0;
  const next = (): object => claim(paths[serial % 50]!, 1 + Math.floor(serial++ / 50), `Defect ${serial}`);
  world.answers = { scope: () => lenses(10), find: () => ({ candidates: Array.from({ length: 8 }, next) }) };
  const { stats } = (await world.review({})).json;
  if (stats.finders !== 11 || stats.verified !== 80) throw new Error(`Not the review meant: ${JSON.stringify(stats)}`);
  const { requests } = world.model;
  return {
    name: "Sent to the model by a review of 50 files (100 KB) with 10 lenses and 80 candidates",
    detail: `${requests.length} requests`,
    value: requests.reduce((sum, { bytes }) => sum + bytes, 0) / 1e6,
    target: 4,
    unit: "MB",
  };
}

/** The review's speed targets. */
export async function* suite(): AsyncIterable<Row> {
  yield await evidence();
  yield await bytesSent();
}
