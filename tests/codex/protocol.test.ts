import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { PINNED_CODEX } from "../../tools/pinned-codex.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const run = promisify(execFile);

Deno.test("our protocol types are a subset of those that the pinned Codex generates", async () => {
  using directory = scratch();
  const cwd = directory.path;
  await run(PINNED_CODEX, ["app-server", "generate-ts", "--experimental", "--out", cwd], { env: { CODEX_HOME: cwd } });
  const check = readFileSync(new URL("protocol-check.ts.txt", import.meta.url), "utf8");
  writeFiles(cwd, { "check.ts": check.replace("OUR_PROTOCOL", import.meta.resolve("../../src/codex/protocol.ts")) });
  await assert.doesNotReject(run(Deno.execPath(), ["check", "--no-config", "--sloppy-imports", "check.ts"], { cwd }));
});
