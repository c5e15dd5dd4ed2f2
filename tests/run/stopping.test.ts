import assert from "node:assert/strict";
import process from "node:process";
import { until } from "../support/scratch.ts";
import { argumentsOf, createWorld, ultracode } from "../support/world.ts";

const isSleep = (pid) => argumentsOf(pid).startsWith("sleep ");

Deno.test("Ctrl-C cancels in the documented order and leaves nothing running", async () => {
  await using world = await createWorld();
  const script = ultracode(
    `phase("Work"); await agent("quick"); await parallel([agent("[[run:sleep 600]]"), agent("[[hang]]")])`,
  );
  const run = world.startRun("--script", script, "--heartbeat-ms", "20");
  await until("the command runs", () => run.output.named("workflow.agent.activity").length);
  if (process.platform === "linux") await until("it has a process", () => world.processes().some(isSleep));
  const beat = await until(
    "a heartbeat",
    () => run.output.named("workflow.heartbeat").find((e) => e.knownAgentCount === 3),
  );
  assert.deepEqual([beat.phase, beat.completedAgentCount], ["Work", 1]);
  process.kill(run.pid, "SIGINT");

  const { code, json: { failure }, events } = await run.done;
  assert.deepEqual([code, failure.reason, failure.phase, failure.agentsCompleted], [
    130,
    "workflow_aborted",
    "Work",
    1,
  ]);
  assert.deepEqual(events.map(({ event }) => event).filter((event) => event !== "workflow.heartbeat").slice(-3), [
    "workflow.cancel.requested",
    "workflow.failed",
    "workflow.terminal_failure",
  ]);
  await until("every process is gone", () => world.processes().length === 0);
});

Deno.test("--timeout-ms fails the run, is not retried, and leaves it resumable", async () => {
  let isHanging = true;
  await using world = await createWorld({ script: () => isHanging ? { kind: "hang" } : { kind: "say", text: "done" } });
  const script = ultracode(`await new Promise((resolve) => setTimeout(resolve, 1)); return agent("slow")`);
  // A busy machine may not get as far as a journal in a short time.
  let run;
  for (let timeoutMs = 500; !run?.runId; timeoutMs *= 2) {
    run = await world.run("--script", script, "--timeout-ms", String(timeoutMs), "--retry-limit", "2");
    assert.deepEqual([run.code, run.json.failure.reason, run.named("workflow.retrying")], [
      1,
      "workflow_timed_out",
      [],
    ]);
  }
  isHanging = false;
  assert.equal((await world.run("--resume-from-run-id", run.runId)).json, "done");
});

Deno.test("once a script has failed, no queued agent starts", async () => {
  await using world = await createWorld();
  const script = ultracode(`await Promise.all(["[[flagged]]", "second", "third"].map((prompt) => agent(prompt)))`);
  const run = await world.run("--script", script, "--agent-concurrency", "1");
  assert.equal(run.json.failure.reason, "workflow_agent_terminal");
  assert.deepEqual(world.model.requests.map(({ prompt }) => prompt), ["[[flagged]]"]);
});

Deno.test("an endless loop after an await ends in a clear failure", async () => {
  await using world = await createWorld();
  const { json: { failure } } = await world.run("--script", ultracode(`await agent("first")\nwhile (true) {}`));
  assert.match(failure.error, /^<inline>:3:\d+: .*30 s/);
  assert.equal(failure.agentsCompleted, 1);
});
