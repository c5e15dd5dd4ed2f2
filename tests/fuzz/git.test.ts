import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import fc from "fast-check";
import { fileHeader, PatchSplitter, streamPatch } from "../../src/git/patch-stream.ts";
import { rawDiff, treeDiff } from "../../src/git/raw-diff.ts";
import { project } from "../workspace/support.ts";
import { runs } from "./damage.ts";

const joined = (parts: string[], minLength = 0) =>
  fc.array(fc.constantFrom(...parts), { minLength, maxLength: 12 }).map((list) => list.join(""));
const LOOKALIKES = ["diff --git a/x b/x\n", "@@ -1 +1 @@\n", "+++ b/x\n", "\n", "\r", "d", "@", "+", " ", "\\", "é"];

Deno.test("a patch gives the same pieces however it is cut, and loses no whole line", () => {
  const piecesOf = (chunks: string[]) => {
    const splitter = new PatchSplitter();
    return chunks.flatMap((chunk) => [...splitter.push(chunk)])
      .flatMap(({ type, text }) => type === "body" ? [...text].map((one) => [type, one]) : [[type, text]]);
  };
  fc.assert(
    fc.property(fc.array(joined(LOOKALIKES)), (parts) => {
      const chunks = [...parts, "\n"];
      const whole = piecesOf([chunks.join("")]);
      assert.deepEqual(piecesOf(chunks), whole);
      assert.deepEqual(piecesOf([...chunks.join("")]), whole);
      assert.equal(whole.map(([, text]) => text).join(""), chunks.join(""));
    }),
    runs(300),
  );
});

Deno.test("real diffs of any names and contents give exactly the files that changed", async () => {
  const name = joined(
    [" ", "\n", "\t", '"', "\\", ":", "-", "*", "\x01", "\x7f", "é", "😀", "\u2028", " b", "R100"],
    1,
  );
  const files = fc.uniqueArray(fc.tuple(name, joined(LOOKALIKES)), { minLength: 2, selector: ([path]) => path });
  await fc.assert(
    fc.asyncProperty(files, async ([[moved], ...added]) => {
      using repo = project({ [moved]: "what is moved\n" });
      renameSync(repo.at(moved), repo.at(`to${moved}`));
      repo.write(Object.fromEntries(added));
      repo.commit();
      const expected = [[moved, `to${moved}`], ...added.map(([path]) => [path, path])];
      const [place, command] = [{ directory: repo.root }, treeDiff("HEAD~", "HEAD")];
      assert.deepEqual(
        (await rawDiff(place, command)).map(({ oldPath, path }) => [oldPath, path]).sort(),
        expected.sort(),
      );
      const headers: string[] = [];
      await streamPatch(place, command, ({ type, text }) => type === "file" && headers.push(text));
      assert.deepEqual(headers.sort(), expected.map(([from, to]) => fileHeader(from, to)).sort());
    }),
    runs(10),
  );
});
