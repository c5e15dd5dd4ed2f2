// The whole story, with a user at the real TUI.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import type { ModelScript } from "../../../tools/scripted-model.ts";
import { waitFor } from "../../relay/codex-host.ts";
import { commitFiles, until, writeFiles } from "../../support/scratch.ts";
import { ultracode, type World } from "../../support/world.ts";
import { recordIn, toolCall } from "../conversation.ts";
import { createPluginWorld } from "./support.ts";

const KEY_REPEAT_MS = 250;

function turnsEnded(world: World, threadId: string) {
  const sessions = join(world.codexHome, "sessions");
  const rollout = readdirSync(sessions, { recursive: true, encoding: "utf8" }).find((name) => name.includes(threadId));
  return readFileSync(join(sessions, rollout!), "utf8").match(/"type":"task_complete"/g)?.length;
}

async function openTui(world: World) {
  const env = { ...world.env, TERM: "xterm-256color", LANG: "C.UTF-8" };
  const tmux = async (...args: string[]) =>
    (await promisify(execFile)("tmux", ["-f", "/dev/null", "-S", join(world.root, "tmux"), ...args], { env })).stdout;
  await tmux("new-session", "-d", "-x", "200", "-y", "200", "-c", world.project, "codex");
  const screen = () => tmux("capture-pane", "-p", "-J");
  const shows = (pattern: RegExp) =>
    until(`the TUI shows ${pattern}`, async () => pattern.test(await screen()))
      .catch(async (error) => assert.fail(`${error.message}:\n${(await screen()).trim()}`));
  /** Presses a key until the screen has moved on, since the TUI drops one that comes too soon. */
  const press = (key: string, isDone: (screen: string) => boolean) =>
    until(`${key} has its effect`, async () => {
      if (isDone(await screen())) return true;
      await tmux("send-keys", key);
      await sleep(KEY_REPEAT_MS);
    });
  return {
    shows,
    /** Picks an entry of a menu, which looks like "2. Trust all". */
    async choose(entry: string) {
      await shows(new RegExp(entry));
      await press(entry[0], (screen) => screen.includes(`› ${entry}`) || !screen.includes(entry));
      await press("Enter", (screen) => !screen.includes(entry));
    },
    async type(text: string, isSent: () => boolean) {
      await shows(/Ask Codex/);
      await tmux("send-keys", "-l", text);
      await press("Enter", isSent);
    },
  };
}

/** On a notice the model reads the result only if a hook has told it to, and repeats what it finds. */
const obeyPolicy: ModelScript = ({ latest, body: { input } }) => {
  const id = /^CPJ background job `(.+?)`/.exec(latest)?.[1];
  if (!id) return undefined;
  const since = input.slice(input.findLastIndex(({ role }) => role === "user"));
  if (!/automatic notice.*peek/.test(JSON.stringify(since))) return { kind: "say", text: "There was no policy." };
  const output = since.find((item) => item.output)?.output as { text: string }[] | undefined;
  if (!output) return toolCall("job_result", { id, peek: true });
  const { stdout, result } = recordIn(output.at(-1)!.text);
  return { kind: "say", text: `It says: ${stdout ?? result}` };
};

Deno.test("a job and then a workflow run confined, and each wakes the idle TUI once, with its policy", async () => {
  await using world = await createPluginWorld(obeyPolicy);
  commitFiles(world.project, { file: "" });
  assert.equal((await world.cli("plugin", "--install")).code, 0);
  const tui = await openTui(world);
  await tui.choose("1. Trust and continue");
  await tui.choose("2. Trust all and continue");

  const work = (name: string) =>
    `${waitFor(`${name}-gate`)}; touch ${name}; touch $HOME/${name} 2>&- || echo ${name} confined`;
  const script = ultracode(`return /flow confined/.exec(await agent(${JSON.stringify(`[[run:${work("flow")}]]`)}))[0]`);
  const launches = {
    job: toolCall("process_start", { argv: [work("job")], shell: true }),
    flow: toolCall("workflow_run", { script, agentFileWrite: "workspace" }),
  };
  const jobs: { id: string; owner: string }[] = [];
  for (const [name, launch] of Object.entries(launches)) {
    const { prompt, outputs } = world.errand(launch, { kind: "say", text: `Launched the ${name}.` });
    await tui.type(prompt, () => world.model.requests.some(({ latest }) => latest === prompt));
    await tui.choose("1. Allow");
    await tui.shows(new RegExp(`Launched the ${name}`));
    const owner = world.model.requests.find(({ latest }) => latest === prompt)!.cacheKey!;
    await until("the turn has ended", () => turnsEnded(world, owner) === jobs.length * 2 + 1);
    const record = recordIn((await outputs())[0]);
    jobs.push({ id: record.jobId ?? record.job.id, owner });

    writeFiles(world.project, { [`${name}-gate`]: "" });
    await tui.shows(new RegExp(`It says: ${name} confined`));
    assert.deepEqual([existsSync(join(world.project, name)), existsSync(join(world.home, name))], [true, false]);
  }

  const { prompt } = world.errand();
  await tui.type(prompt, () => world.model.requests.some(({ latest }) => latest === prompt));
  await tui.shows(/Errand done/);
  for (const { id, owner } of jobs) {
    const mentions = world.context(owner).filter(({ role, text }) =>
      role !== "tool" && text.includes(`${id}\` finished`)
    );
    assert.deepEqual(mentions.map(({ role }) => role), ["user", "developer"]);
  }
});
