import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { scratch } from "../support/scratch.ts";
import { createWorld } from "../support/world.ts";
import { smokeTest, useCodexOfNpm, withoutRuntimes } from "./smoke.ts";
import { copyCheckout, DENO, execute, succeed } from "./support.ts";

const NAME = "ultracode-for-codex";
const RELEASE = `${NAME}-${Deno.build.target}`;
const BINARIES = [DENO, "run", "-A", "npm/binaries.ts"];

Deno.test("the binaries", async (t) => {
  using work = scratch();
  const [checkout, dist] = [copyCheckout(join(work.path, "checkout")), join(work.path, "dist")];
  await succeed([DENO, "run", "-A", "npm/build.ts"], checkout);
  // Deno itself stands in for the runtime that `deno compile` would download. That output cannot run.
  await succeed([...BINARIES, "offline", Deno.build.target], checkout, { ...process.env, DENORT_BIN: DENO });

  await t.step("an unknown target is refused", async () => {
    assert.match(
      (await execute([...BINARIES, "linux"], checkout)).stderr,
      /Unknown target linux\. The targets are x86/,
    );
  });
  renameSync(join(checkout, "dist"), dist);
  rmSync(checkout, { recursive: true });

  await t.step("come with their licences, and each file with its checksum", () => {
    const files = ["LICENSE", "THIRD_PARTY_NOTICES.txt", NAME, RELEASE];
    assert.deepEqual(readdirSync(dist).sort(), [...files, "SHA256SUMS"].sort());
    const line = (file) => `${createHash("sha256").update(readFileSync(join(dist, file))).digest("hex")}  ${file}\n`;
    assert.equal(readFileSync(join(dist, "SHA256SUMS"), "utf8"), files.map(line).join(""));
    assert.match(readFileSync(join(dist, "THIRD_PARTY_NOTICES.txt"), "utf8"), /^acorn \d[^]*^deno \d/m);
  });

  await t.step("a release binary embeds the program, and not node_modules", () => {
    assert.ok(readFileSync(join(dist, RELEASE)).includes("ultracode.workflow.background.cancel"));
    assert.ok(statSync(join(dist, RELEASE)).size - statSync(DENO).size < 20e6);
  });

  await t.step("the offline binary works with no Node or Deno on PATH, even on the Codex of npm", async (t) => {
    await using world = await createWorld();
    useCodexOfNpm(world);
    await smokeTest(t, world, [join(dist, NAME)], withoutRuntimes(world));
  });
});
