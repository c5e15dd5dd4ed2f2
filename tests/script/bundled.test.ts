import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { bundle } from "../../npm/bundle.ts";
import { scratch } from "../support/scratch.ts";

Deno.test("bundled and on Node, a script sees UTC and en-US on any machine, and is contained", async () => {
  using directory = scratch();
  const program = `${directory.path}/main.mjs`;
  await bundle("--minify", "--output", program, fileURLToPath(new URL("bundled-main.ts", import.meta.url)));
  const bodies = [
    `const date = new Date(2020, 6, 1, 13)
    return [date.toISOString(), date.getTimezoneOffset(), String(date), +new Date("2020-07-01T13:00") === +date,
      date.toLocaleString("xx").replace(/\\s/g, " "), new Intl.DateTimeFormat().resolvedOptions().timeZone,
      (1234.5).toLocaleString(), "ä".localeCompare("z")]`,
    "function f() { [1].map(f) } f()",
    "await agent('p'); [].includes.call({ length: 2 ** 53 - 1 }, 1)",
  ];
  const env = { PATH: process.env.PATH, TZ: "Asia/Kathmandu", LC_ALL: "sv_SE.UTF-8" };
  const { stdout, stderr } = await promisify(execFile)("node", [program, ...bodies], { env });
  const [local, recursion, endless] = JSON.parse(stdout);
  assert.deepEqual(local, [
    "2020-07-01T13:00:00.000Z",
    0,
    "Wed Jul 01 2020 13:00:00 GMT+0000",
    true,
    "7/1/2020, 1:00:00 PM",
    "UTC",
    "1,234.5",
    -1,
  ]);
  assert.match(recursion, /^t.js:2:\d+: RangeError: Maximum call stack/);
  assert.match(endless, /computed for more than 1 s/);
  assert.equal(stderr, "");
});
