// What every backend must do, on the real Codex and on the real Claude Code.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import process from "node:process";
import { addUsage, NO_USAGE } from "../../src/backends/backend.ts";
import { failureOf } from "../codex/rig.ts";
import { until, writeFiles } from "../support/scratch.ts";
import { createRig, PROVIDERS } from "./rig.ts";

const fresh = () => new AbortController().signal;

const transcriptsOf = ({ stateRoot }) =>
  readdirSync(stateRoot, { recursive: true }).filter((name) => /transcripts.*jsonl$/.test(name))
    .map((name) => readFileSync(join(stateRoot, name), "utf8")).join("");

for (const provider of PROVIDERS) {
  const test = (name: string, run: () => Promise<void>) => Deno.test(`${provider}: ${name}`, run);

  test("an agent gets its instructions, and reports its tools, tokens and quota", async () => {
    const quota = { usedPercent: 40, resetsAt: (Math.floor(Date.now() / 1000) + 3600) * 1000 };
    await using rig = await createRig(provider, {
      files: { "AGENTS.md": "PROJECT RULE" },
      script: ({ outputs }) => outputs.length ? { kind: "say", text: "done", quota } : undefined,
    });
    writeFiles(rig.codexHome, { "AGENTS.md": "USER RULE" });
    await assert.rejects(rig.prepare({ otherModels: ["sonet"] }), /has no model "sonet"/);
    await rig.prepare();
    const heard = await rig.ask("[[run:cat a.txt]]", { instructions: "TYPE RULE", effort: "low" });

    assert.deepEqual([heard.answer, heard.notices, rig.requests.length], ["done", [], 2]);
    const sent = JSON.stringify(rig.bodies[0]);
    for (const text of ["PROJECT RULE", "USER RULE", "TYPE RULE", '"effort":"low"']) {
      assert.ok(sent.includes(text), text);
    }
    const { inputTokens, outputTokens } = heard.usage.reduce(addUsage, NO_USAGE);
    assert.deepEqual([heard.usage.length, inputTokens, outputTokens], [2, 200, 20]);
    assert.deepEqual(heard.started.map(({ kind, summary }) => [kind, summary]), [["command", "cat a.txt"]]);
    assert.deepEqual(heard.finished.map(({ ok, output }) => [ok, output]), [[true, "alpha\n"]]);
    assert.deepEqual(heard.exchanges.map(({ call, result }) => /cat a.txt.*alpha/s.test(call + result)), [true]);
    const { name: _, ...window } = heard.quota.at(-1);
    assert.deepEqual(window, { ...quota, minutes: 300 });
    assert.notEqual(await rig.backend.readQuota(), undefined);
    assert.deepEqual(readdirSync(join(rig.stateRoot, "scratch")), []);

    const offersSearch = () => /"(web_search|WebSearch)"|web__run/.test(JSON.stringify(rig.bodies.at(-1)));
    assert.ok(!offersSearch());
    await rig.ask("search", { can: { webSearch: true } });
    assert.ok(offersSearch());
  });

  test("commands read, write and reach only what was granted", async () => {
    await using rig = await createRig(provider);
    const secrets = {
      ".ssh/id": "SECRET",
      ".claude/.credentials.json": '{"a":"SECRET"}',
      "../project/.env": "KEY=SECRET",
    };
    writeFiles(rig.home, secrets);
    Object.assign(rig.env, { MY_TOKEN: "SECRET", ANTHROPIC_CUSTOM_HEADERS: "x-key: SECRET", PLAIN: "visible" });
    let hits = 0;
    const server = createServer((_, response) => response.end(`hit ${++hits}`)).listen(0, "127.0.0.3");
    using _ = { [Symbol.dispose]: () => server.close() };
    await once(server, "listening");
    const fetching = `curl -sSfm5 http://127.0.0.3:${server.address().port}/`;

    const { told } = await rig.shell(
      `cat ~/.ssh/id ~/.claude/.credentials.json .env /proc/*/environ | tr -d '\\0'; env`,
    );
    assert.match(told, /PLAIN=visible/);
    assert.doesNotMatch(told, /=SECRET|: SECRET|"SECRET|SECRET[A-Z]|scripted-credential/);
    assert.deepEqual((await rig.shell("cat .env")).lack, { need: "file", target: ".env" });
    assert.match((await rig.shell("cat .env", { read: [".env"] })).told, /KEY=SECRET/);

    const patching = "apply_patch <<'E'\n*** Begin Patch\n*** Add File: b.txt\n+new\n*** End Patch\nE\n";
    for (const command of ["echo new > b.txt", patching]) assert.ok((await rig.shell(command)).writeRefused, command);
    assert.ok(!existsSync(join(rig.project, "b.txt")));
    await rig.shell(`${patching}touch ~/out .git/in`, { write: "workspace" });
    assert.equal(readFileSync(join(rig.project, "b.txt"), "utf8"), "new\n");
    assert.deepEqual([join(rig.home, "out"), join(rig.project, ".git/in")].filter(existsSync), []);
    assert.match((await rig.ask("[[run:echo x >> $TMPDIR/f; wc -l < $TMPDIR/f]] [[turns:2]]")).finished[1].output, /2/);

    assert.equal((await rig.shell(fetching)).ok, false);
    const elsewhere = await rig.shell(fetching, { hosts: ["registry.invalid"] });
    assert.deepEqual([elsewhere.lack, hits], [{ need: "network", target: "127.0.0.3" }, 0]);
    assert.equal((await rig.shell(fetching, { hosts: ["127.0.0.3"] })).output, "hit 1");
    assert.equal((await rig.shell(fetching, { network: true })).output, "hit 2");
  });

  test("failures are classified, and a retry sends the same request again", async () => {
    let fault;
    await using rig = await createRig(provider, {
      account: provider === "codex" ? "custom" : undefined,
      script: ({ outputs }) => outputs.length ? fault : undefined,
    });
    const { session, finished } = await rig.open();
    const resetsAt = (Math.floor(Date.now() / 60_000) + 30) * 60_000;
    const faults = [
      [{ kind: "limit", resetsAt }, "usage_limit", resetsAt],
      [{ kind: "http", status: 429 }, "rate_limit"],
      [{ kind: "http", status: 500 }, "transient"],
      [{ kind: "drop" }, "transient"],
      [{ kind: "http", status: 400 }, "unexplained"],
      [{ kind: "http", status: 402 }, "fatal"],
      [{ kind: "http", status: 401 }, "fatal"],
    ];
    for (const [index, [reply, kind, retryAt]] of faults.entries()) {
      fault = reply;
      const error = await failureOf(index ? session.retry(fresh()) : session.turn("[[run:cat a.txt]]"));
      assert.deepEqual([error.kind, retryAt && error.retryAt], [kind, retryAt], error.message);
    }
    fault = undefined;
    assert.match(await session.retry(fresh()), /alpha/);
    assert.equal(finished.length, 1);
    const [first, last] = [rig.bodies[1], rig.bodies.at(-1)].map((body) => body.messages ?? body.input);
    assert.deepEqual(last, first);
  });

  test("an interrupt ends the request or the command, and the conversation can go on", async () => {
    await using rig = await createRig(provider, {
      script: ({ prompt, attempt }) => prompt.includes("stalls") && attempt === 2 ? { kind: "hang" } : undefined,
    });
    const stalled = await rig.open();
    const turn = stalled.session.turn("stalls [[run:cat a.txt]]");
    await until("the model hangs", () => rig.requests.length === 2);
    stalled.controller.abort(new Error("stop"));
    await assert.rejects(turn, /stop/);
    assert.match(await stalled.session.retry(fresh()), /alpha/);
    assert.deepEqual([stalled.finished.length, rig.requests.length], [1, 3]);
    assert.match(rig.requests[2].latest, /only a lost connection/);

    const busy = await rig.open();
    const working = busy.session.turn("[[run:sleep 600]]");
    await until("the command runs", () => rig.running(/^sleep 600/).length);
    busy.controller.abort(new Error("stop"));
    await assert.rejects(working, /stop/);
    await busy.session.close();
    await until("the command is gone", () => !rig.running(/sleep 600/).length);
    assert.deepEqual([busy.finished.filter(({ ok }) => ok), rig.requests.length], [[], 4]);
    await rig.backend.close();
    await until("nothing is left", () => !rig.processes().length);
  });

  test("a workflow gets schemas, repairs, threads, worktrees and reports of a missing power", async () => {
    await using rig = await createRig(provider);
    const blocked = rig.calling("report_blocked", { need: "search", reason: "It is online." });
    const run = await rig.play(
      `const schema = { type: "object", properties: { n: { type: "integer", minimum: 3 } }, required: ["n"] };
      const answers = [
        await agent("list", { schema: { type: "array", items: { enum: ["a"] }, maxItems: 1 } }),
        await agent('misfit [[once:{"n":"x"}]]', { schema }),
        await agent("FIRST [[say:one]]", { thread: "t" }),
        await agent("SECOND [[say:two]]", { thread: "t" }),
        await agent('THIRD [[say:{"n":4}]]', { thread: "t", schema }),
        await agent("[[run:echo new > b.txt && git add b.txt]] [[say:made]]", { worktree: "w" }),
        (await exec("git status --short", { worktree: "w" })).stdout,
        await agent(${JSON.stringify(`${blocked} [[say:partly]]`)}),
      ];
      return answers`,
      { agentFileWrite: "enabled" },
    );
    assert.deepEqual(run.result, [["a"], { n: 3 }, "one", "two", { n: 4 }, "made", "A  b.txt\n", "partly"], run.stderr);
    assert.ok(!existsSync(join(rig.project, "b.txt")));
    assert.deepEqual(
      rig.requests.filter(({ prompt }) => /misfit/.test(prompt)).map(({ latest }) => /not accepted/.test(latest)),
      [false, true],
    );
    const third = rig.bodies.map((body) => JSON.stringify(body)).filter((body) => body.includes("THIRD"));
    assert.deepEqual(third.map((body) => /FIRST.*"one".*SECOND.*"two".*THIRD/.test(body)), [true]);
    assert.deepEqual(run.summary.blockedAgents.map(({ allowWith }) => allowWith), ["--agent-web-search enabled"]);
    assert.deepEqual(rig.processes(), []);
  });

  test("after kill -9 nothing more is asked, and a resume repeats no finished command", async () => {
    let isKilled = false;
    const killed = Promise.withResolvers();
    await using rig = await createRig(provider, {
      async script({ prompt, outputs }) {
        if (!prompt.startsWith("work")) return;
        // Its answer would set off another request, in an orphan.
        if (outputs.length === 1 && !isKilled) await killed.promise;
        return outputs.length < 2
          ? { kind: "run", command: `echo ${outputs.length} >> log` }
          : { kind: "say", text: "done" };
      },
    });
    const grants = { agentFileWrite: "workspace" };
    const body = 'await agent("EARLIER [[say:noted]]", { thread: "t" }); return agent("work [[go]]", { thread: "t" })';
    const run = await rig.start(body, grants);
    await until("one command has finished", () => rig.requests.length === 3);
    await until("it is stored", () => /_call_output|"type":"result"/.test(transcriptsOf(rig)));
    process.kill(run.pid, "SIGKILL");
    await run.done;
    isKilled = true;
    killed.resolve();
    await until("nothing is left", () => !rig.processes().length);
    assert.equal(rig.requests.length, 3);

    const resumed = await rig.play(undefined, { ...grants, runId: run.runId() });
    assert.equal(resumed.result, "done", resumed.stderr);
    assert.equal(readFileSync(join(rig.project, "log"), "utf8"), "0\n1\n");
    assert.match(JSON.stringify(rig.bodies[3]), /EARLIER.*"noted".*work \[\[go.*echo 0.*You were interrupted/);
    assert.equal(rig.requests.length, 5);
  });

  test("an answer that is paid for in full while its agent is being stopped is kept", async () => {
    await using rig = await createRig(provider);
    const { session, items, usage, observer, controller } = await rig.open();
    // The first sign of the response, whose rest is already on its way.
    observer.activity = () => rig.requests.length && controller.abort(new Error("stop"));
    await session.turn("[[say:paid]]").catch(() => {});
    await session.close();
    assert.ok(controller.signal.aborted);
    assert.equal(
      /"answered"|"end_turn"/.test(JSON.stringify(items)),
      usage.some(({ outputTokens }) => outputTokens === 10),
    );
  });

  test("a call that a kill cut off is told of, and not bought again", async () => {
    await using rig = await createRig(provider, {
      script: ({ body }) =>
        JSON.stringify(body).includes("This call was cut off")
          ? { kind: "say", text: "told" }
          : { kind: "run", command: "sleep 600" },
    });
    const run = await rig.start('return agent("work [[go]]")');
    await until("the call is stored", () => rig.requests.length && /"type":"item".*sleep 600/.test(transcriptsOf(rig)));
    process.kill(run.pid, "SIGKILL");
    await until("nothing is left", () => !rig.processes().length);
    assert.equal((await rig.play(undefined, { runId: run.runId() })).result, "told");
    assert.equal(rig.requests.length, 2);
  });
}
