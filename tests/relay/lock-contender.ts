// Adds 200 to a counter under a lock, which it never releases: each time it leaves the lock as a dead holder would.
import { readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import process from "node:process";
import { tryLock } from "../../src/base/lock.ts";
import { ownClaimant } from "../../src/base/process-identity.ts";

process.chdir(process.argv[2]!);
for (let added = 0; added < 200;) {
  if (!tryLock("lock")) continue;
  writeFileSync("count", String(Number(readFileSync("count", "utf8")) + 1));
  added++;
  writeFileSync("dead", JSON.stringify({ ...ownClaimant(), startedAt: "long ago" }));
  renameSync("dead", `lock/${readdirSync("lock")[0]}`);
}
