import assert from "node:assert/strict";
import { join } from "node:path";
import { until, writeFiles } from "../support/scratch.ts";
import { ACCEPT, createWorld, portable, ultracode } from "../support/world.ts";
import { openTerminal, terminalTest } from "../views/tools.ts";

const APPROVAL = portable(`
  const [plan, lost] = await parallel([() => agent(args?.plan ?? "plan"), () => agent("[[flagged:1]]")]);
  const [go, aside] = await Promise.all([ask("Go ahead?", { schema: { type: "boolean" }, label: "approve" }), agent("[[say:aside]]")]);
  return { go, lost, aside, built: go && await agent("[[say:built]]") }`);

async function answered(world, ...words) {
  const answer = await world.cli("answer", ...words);
  assert.equal(answer.code, 0, answer.stderr);
  return Object.assign(await world.cli("wait", answer.json.jobId, "--result"), { answer });
}

Deno.test("a run with only a question left waits with no process, and an answer carries it on with its grants", async () => {
  await using world = await createWorld();
  const { jobId } = (await world.cli("run", ACCEPT, "--script", APPROVAL, "--allow", "network")).json;
  const waited = await world.cli("wait", jobId);
  const { status, questions: [question], completedAgentCount } = waited.json;
  assert.deepEqual([waited.code, status, question.question, completedAgentCount], [2, "waiting", "Go ahead?", 2]);
  await until("every process is gone", () => !world.processes().length);
  assert.match(
    (await world.cli("status", "--plain")).stdout,
    /waiting[^]*Answer with yes or no: ultracode-for-codex answer run_\S+ question_1 VALUE/,
  );
  const result = await world.cli("result", jobId);
  assert.deepEqual([result.code, result.json.kind, (await world.cli("watch", jobId)).code], [
    2,
    "ultracode.workflow.waiting",
    2,
  ]);

  assert.match((await world.cli("answer", jobId, "perhaps")).stderr, /does not fit.*boolean/);
  assert.match((await world.cli("answer", jobId, "question_2", "yes")).stderr, /The run asks question_1 \(approve\)/);
  const byAgent = await world.start(["answer", jobId, "yes"], { env: { ULTRACODE_FOR_CODEX_AGENT: "1" } }).done;
  assert.match(byAgent.stderr, /an agent cannot answer/);

  const done = await answered(world, jobId, "yes");
  // The failed agent is not tried again: the answer was given on its failure.
  assert.deepEqual([done.code, done.json, world.model.requests.length], [3, {
    go: true,
    lost: null,
    aside: "aside",
    built: "built",
  }, 4]);
  assert.match(done.answer.stderr, /keeps the grants that it had.*may use the network/);
  assert.match((await world.cli("answer", jobId, "yes")).stderr, /is completed, and waits for no answer/);
  assert.equal((await world.cli("verify", jobId)).code, 0);
});

Deno.test("an answer is replayed only on the results that it was given on", async () => {
  await using world = await createWorld();
  const script = (steps) => ultracode(`${steps}; return ask("Go ahead?", { key: "go" })`);
  const first = await world.run("--script", script(`await agent("plan A")`));
  assert.deepEqual([first.code, first.json.status], [2, "waiting"]);
  assert.equal((await answered(world, first.runId, "go", "42")).json, "42");
  const resume = (...flags) => world.run("--resume-from-run-id", first.runId, ...flags);
  assert.equal((await resume("--script", script(`await agent("plan A"); log("an edit")`))).json, "42");
  assert.equal((await resume("--script", script(`await agent("plan A"); await agent("and more")`))).code, 2);
  assert.equal((await resume("--script", script(`await agent("plan B")`))).code, 2);

  // A result that came after the question and before the answer counts too.
  const beside = (plan) =>
    ultracode(`const go = ask("Go ahead?"); await changeEvidence(); await agent("${plan}"); return go`);
  const second = await world.run("--script", beside("plan A"));
  assert.equal((await answered(world, second.runId, "yes")).json, "yes");
  const again = (...flags) => world.run("--resume-from-run-id", second.runId, ...flags);
  assert.equal((await again()).json, "yes");
  assert.equal((await again("--rerun", "Go ahead?")).code, 2);
  await answered(world, second.runId, "yes");
  assert.equal((await again("--script", beside("plan B"))).code, 2);
});

Deno.test("questions are answered one by one, also while other steps run, and an interval holds nothing up", async () => {
  let release;
  const isReleased = new Promise((resolve) => release = resolve);
  await using world = await createWorld({ script: () => isReleased });
  const script = ultracode(`
    setInterval(() => {}, 50);
    return Promise.all([ask("One?"), ask("Two?", { schema: { enum: ["a", "b"] } }), ask("Three?", { schema: { type: "object" } }), agent("[[say:slow]]")])`);
  const { jobId } = (await world.cli("run", ACCEPT, "--script", script)).json;
  await until("it asks", async () => (await world.cli("status", jobId)).json.questions.length === 3);
  assert.match((await world.cli("answer", jobId, "b")).stderr, /Say which question/);
  assert.equal((await world.cli("answer", jobId, "2", "b")).json.status, "answered");
  release();
  assert.deepEqual((await world.cli("wait", jobId)).json.questions.map(({ label }) => label), ["One?", "Three?"]);
  assert.equal((await answered(world, jobId, "question_3", '{"n":1}')).code, 2);
  assert.deepEqual((await answered(world, jobId, "--", "-text")).json, ["-text", "b", { n: 1 }, "slow"]);
  assert.equal(world.model.requests.length, 1);
});

Deno.test("answer refuses, with the command to resume, once a nested workflow or an agent type has changed", async () => {
  await using world = await createWorld();
  const files = {
    "child.js": portable(`return agent("[[say:child]]")`),
    ".claude/agents/judge.md": "---\nname: judge\ndescription: Judges\ntools: Read\n---\nJudge.",
  };
  writeFiles(world.project, files);
  const script = portable(
    `await ask("Go?"); return [await workflow({ scriptPath: "child.js" }), await agent("[[say:typed]]", { agentType: "judge" })]`,
  );
  const { runId } = await world.run("--script", script);
  for (const [file, named] of [["child.js", "workflow child.js"], [".claude/agents/judge.md", "agent type judge"]]) {
    writeFiles(world.project, { [file]: files[file].replace(/child]]|Read/, "Bash") });
    const refused = await world.cli("answer", runId, "yes");
    assert.equal(refused.code, 1);
    assert.match(refused.stderr, new RegExp(`changed: the ${named}\\..*--resume-from-run-id ${runId}`));
    writeFiles(world.project, files);
  }
  assert.deepEqual((await answered(world, runId, "yes")).json, ["child", "typed"]);
});

Deno.test("a dry run answers with placeholders, a timeout can give up on a question, and a wrong option is refused", async () => {
  await using world = await createWorld();
  assert.equal((await world.run("--script", APPROVAL, "--dry-run")).json.status, "finished");
  const script = ultracode(
    `return [await ask("Anyone?", { signal: AbortSignal.timeout(50) }), await ask("Go?", { default: "yes" }).catch((e) => e.message)]`,
  );
  const [gaveUp, refusal] = (await world.run("--script", script)).json;
  assert.equal(gaveUp, null);
  assert.match(refusal, /ask\(\) has no option default/);
});

terminalTest("an attached run at a terminal asks in place, and Ctrl-D or Ctrl-C answers nothing", async () => {
  await using world = await createWorld();
  const terminal = openTerminal(world, 160, 50);
  writeFiles(world.project, {
    "a.js": ultracode(
      `log(await agent("[[say:the plan]]")); return [await ask("Go\\nahead?", { schema: { type: "boolean" } }), await ask("Name?")]`,
    ),
  });
  terminal.type(["run", join(world.project, "a.js"), "--execution", "attached"]);
  await terminal.shows(/the plan[^]*\| Go\n\| ahead\?\nAnswer with yes or no.*\n>/);
  terminal.press("perhaps", "Enter");
  await terminal.shows(/does not fit/);
  terminal.press("no", "Enter");
  await terminal.shows(/\| Name\?/);
  terminal.press("C-d");
  assert.equal(await terminal.exitCode(), 2);
  for (const [keys, code] of [[["C-c"], 130], [["Codex", "Enter"], 0]]) {
    terminal.type(["resume"], { before: "trap : INT;" });
    await terminal.shows(/\| Name\?/);
    terminal.press(...keys);
    assert.equal(await terminal.exitCode(), code);
  }
  assert.match(terminal.history(), /false,\s+"Codex"/);
  assert.equal(terminal.modes(), "alternate=0 cursor=1 wrap=1");
});
