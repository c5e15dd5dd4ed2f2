// Runs each argument as the body of a script, and prints how they ended.
import process from "node:process";
import { run } from "./harness.ts";

const ends = [];
for (const body of process.argv.slice(2)) {
  const { end } = await run(body, { limits: { maxComputeMs: 1000 } });
  ends.push(end.status === "failed" ? end.error.message : JSON.parse(end.json));
}
console.log(JSON.stringify(ends));
