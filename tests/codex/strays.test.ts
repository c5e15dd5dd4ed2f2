import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import process from "node:process";
import { ownerTag } from "../../src/base/files.ts";
import { MARK_VARIABLE } from "../../src/confinement/stray-sandboxes.ts";
import { until } from "../support/scratch.ts";
import { createWorld, ultracode } from "../support/world.ts";

function fields(pid: number, file: string) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8").split("\0");
  } catch {
    return [];
  }
}

// The real race is rare, so a stray is played by a process with the name and the mark of a real sandbox.
Deno.test("a sandbox that outlives its server or its run is killed, and nothing else is", {
  ignore: process.platform !== "linux",
}, async () => {
  await using world = await createWorld();
  const plant = async (name: string, mark: string) => {
    const child = spawn("bash", ["-c", `exec -a ${name} sleep 600`], { env: { ...world.env, [MARK_VARIABLE]: mark } });
    const exit = once(child, "exit");
    await until("it has its name", () => fields(child.pid, "cmdline")[0] === name);
    return { pid: child.pid, exit };
  };
  for (const signal of ["SIGINT", "SIGKILL"]) {
    const run = world.startRun("--script", ultracode(`await agent("[[run:sleep 600]]")`));
    const mark = await until(
      "a real sandbox has the mark",
      () =>
        world.processes().filter((pid) => /bwrap$/.test(fields(pid, "cmdline")[0] ?? ""))
          .flatMap((pid) => fields(pid, "environ")).find((entry) => entry.includes(`-${run.pid}.`))?.split("=")[1],
    );
    const stray = await plant("bwrap", mark);
    const others = [await plant("bwrap", `${ownerTag()}.0`), await plant("other", mark)];
    process.kill(run.pid, signal);
    await run.done;
    if (signal === "SIGKILL") await world.run("--script", ultracode(`await agent("hello")`));
    await until("the stray is gone", () => !world.processes().includes(stray.pid));
    assert.ok(others.every(({ pid }) => world.processes().includes(pid)));
    await world.killAll();
    await Promise.all([stray, ...others].map(({ exit }) => exit));
  }
});
