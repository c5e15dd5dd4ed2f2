// Prints every speed target as a Markdown table. `make bench ONLY="agents jobs"` runs some suites only.
import { cpus } from "node:os";
import process from "node:process";
import type { Row, Suite } from "./measure.ts";

const SUITES = ["agents", "jobs", "relay", "review", "host"];

function figure(value: number, unit: Row["unit"]): string {
  return unit === "x" ? `${value.toFixed(2)}x` : `${value.toFixed(value < 100 ? 1 : 0)} ${unit}`;
}

console.log(
  `${cpus().length} cores of ${cpus()[0]?.model}, ${process.platform} ${process.arch}; the model is scripted.\n`,
);
console.log("| Measurement | Result | Target | Figures |\n| --- | --- | --- | --- |");
for (const name of process.argv.length > 2 ? process.argv.slice(2) : SUITES) {
  const { suite } = await import(`./${name}.ts`) as { suite: Suite };
  for await (const { name, value, target, unit, detail } of suite()) {
    const goal = target === undefined
      ? ""
      : `${target}${unit === "x" ? "" : " "}${unit}${value > target ? " (missed)" : ""}`;
    console.log(`| ${name} | ${figure(value, unit)} | ${goal} | ${detail} |`);
  }
}
