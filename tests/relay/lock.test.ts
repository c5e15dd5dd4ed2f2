import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { lockHolder, tryLock, withLock } from "../../src/base/lock.ts";
import { ownClaimant } from "../../src/base/process-identity.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const DEAD = { ...ownClaimant(), startedAt: "long ago" };
const heldBy = (directory: string, holder: object | string) => {
  writeFiles(directory, { "lock/holder": typeof holder === "string" ? holder : JSON.stringify(holder) });
  return join(directory, "lock");
};

Deno.test("a lock excludes others until it is released, also by a throw, and leaves nothing behind", async () => {
  using directory = scratch();
  const path = join(directory.path, "lock");
  await assert.rejects(
    withLock(path, async () => {
      assert.equal(tryLock(path), undefined);
      assert.equal(lockHolder(path)?.pid, process.pid);
      await assert.rejects(withLock(path, () => {}, 5), new RegExp(`Process ${process.pid} holds`));
      throw new Error("from the action");
    }),
    /from the action/,
  );
  assert.equal(await withLock(path, () => 7), 7);
  assert.deepEqual(readdirSync(directory.path), []);
});

Deno.test("a lock is taken over from a reused pid, an earlier boot or a torn file, but never from a hidden pid", () => {
  const view = { ...DEAD.view! };
  for (const holder of [DEAD, { ...DEAD, view: { boot: "earlier", pidNamespace: "pid:[1]" } }, ""]) {
    using directory = scratch();
    assert.ok(tryLock(heldBy(directory.path, holder)));
  }
  using directory = scratch();
  assert.equal(tryLock(heldBy(directory.path, { ...DEAD, view: { ...view, pidNamespace: "pid:[1]" } })), undefined);
});

Deno.test("processes that race to take over from dead holders lose no update", async () => {
  using directory = scratch();
  writeFiles(directory.path, { count: "0" });
  const contender = fileURLToPath(new URL("lock-contender.ts", import.meta.url));
  const contend = () => promisify(execFile)(process.execPath, ["run", "-A", "--no-check", contender, directory.path]);
  await Promise.all([contend(), contend(), contend(), contend()]);
  assert.equal(readFileSync(join(directory.path, "count"), "utf8"), "800");
});
