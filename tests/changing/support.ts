import { commitFiles, git } from "../support/scratch.ts";
import { createWorld, portable } from "../support/world.ts";

export const WORKTREES = ["--agent-file-write", "enabled"];

/** A world whose project has these files, and a user whom git knows. */
export async function projectWorld(files: Record<string, string>, options = {}) {
  const world = await createWorld(options);
  commitFiles(world.project, files);
  git(world.project, "config", "user.name", "user");
  git(world.project, "config", "user.email", "user@invalid");
  return Object.assign(world, {
    git: (...args: string[]) => git(world.project, ...args),
    /** Runs a script that may write in worktrees. */
    play: (body: string, ...flags: string[]) => world.run("--script", portable(body), ...WORKTREES, ...flags),
    /** Each worktree as `label disposition`, with a star if it has a directory. */
    listed: async (runId: string) =>
      (await world.cli("worktrees", "list", runId)).json.worktrees
        .map(({ label, disposition, path }) => `${label} ${disposition}${path ? "*" : ""}`),
  });
}

/** The text of an `exec()` call. */
export const sh = (command: string, options: object = {}) =>
  `exec(${JSON.stringify(command)}, ${JSON.stringify(options)})`;

/** The labels of the agents and commands that really ran. */
export const liveIn = ({ events }) =>
  events.filter(({ event, cached }) => /(agent|command)\.completed/.test(event) && !cached).map(({ label }) => label);

export const noticesOf = (run) => run.named("workflow.notice").map(({ message }) => message).join("\n");
