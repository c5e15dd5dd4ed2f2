import assert from "node:assert/strict";
import { until } from "../support/scratch.ts";
import { argumentsOf, portable } from "../support/world.ts";
import { liveIn, projectWorld, sh } from "./support.ts";

/** A model that answers each message with every word of the conversation that is in capitals, after one command. */
async function echoingWorld() {
  const state = { hangsOn: "", keys: [] };
  const world = await projectWorld({}, {
    script({ body: { input, prompt_cache_key }, latest }) {
      const words = JSON.stringify(input.filter(({ role }) => role === "user")).match(/WORD\w/g);
      state.keys.push(prompt_cache_key);
      if (/^WORD/.test(latest) && input.at(-1).role === "user") return { kind: "run", command: "true" };
      return words.at(-1) === state.hangsOn
        ? { kind: "hang" }
        : { kind: "say", text: words.map((word) => word.at(-1)).join("") };
    },
  });
  return Object.assign(state, world);
}

const calls = (letters: string) =>
  portable(
    `return parallel([..."${letters}"].map((letter) => agent("WORD" + letter, { thread: "t", label: letter })))`,
  );

Deno.test("calls on a thread take turns in one live conversation, and an edit runs only what follows it", async () => {
  await using world = await echoingWorld();
  const first = await world.run("--script", calls("abc"));
  assert.deepEqual([first.json, new Set(world.keys).size], [["a", "ab", "abc"], 1]);
  const resume = (letters, ...flags) =>
    world.run("--resume-from-run-id", first.runId, "--script", calls(letters), ...flags);
  const edited = await resume("axc");
  assert.deepEqual([edited.json, liveIn(edited)], [["a", "ax", "axc"], ["x", "c"]]);
  const longer = await resume("axcd");
  assert.deepEqual([longer.json.at(-1), liveIn(longer)], ["axcd", ["d"]]);
  assert.deepEqual(liveIn(await resume("axcd", "--rerun", "3")), ["c", "d"]);
});

Deno.test("after a kill, a thread goes on from its transcript, and repeats no tool call", async () => {
  await using world = await echoingWorld();
  world.hangsOn = "WORDb";
  const { output, done } = world.startRun("--script", calls("abc"));
  await until("the second call has run its command", () => world.keys.length === 4);
  await world.killAll();
  await done;
  world.hangsOn = "";
  const resumed = await world.run("--resume-from-run-id", output.runId);
  assert.deepEqual([resumed.json, resumed.named("workflow.agent.completed").map(({ toolCalls }) => toolCalls)], [[
    "a",
    "ab",
    "abc",
  ], [0, 0, 1]]);
});

Deno.test("a thread cannot change its type, worktree or readOnly, and a call's commands end with it", async () => {
  await using world = await projectWorld({});
  for (const change of [`readOnly: true`, `worktree: "a"`, `agentType: "Explore"`]) {
    const run = await world.play(`agent("a", { thread: "t" }); await agent("b", { thread: "t", ${change} })`);
    assert.match(run.json.failure.error, new RegExp(`The thread "t" began with ${change.split(":")[0]}: none`));
  }
  const loop = `tools.exec_command({ cmd: "while :; do echo >> grows; sleep 0.01; done", yield_time_ms: 250 })`;
  const leavers = [`text(await ${loop})`, `// @exec: {"yield_time_ms": 600}\nfor (;;) await ${loop}`];
  for (const code of leavers) {
    const run = await world.play(`await agent(${JSON.stringify(`[[js:${code} ]]`)}, { thread: "t", worktree: "a" })
      const still = await ${
      sh("a=$(wc -c < grows); sleep 0.7; [ $a -gt 0 ] && [ $a = $(wc -c < grows) ]", { worktree: "a", readOnly: true })
    }
      return [still.ok, await agent("[[say:on]]", { thread: "t", worktree: "a" })]`);
    assert.deepEqual([run.json, world.processes().map(argumentsOf)], [[true, "on"], []]);
  }
});
