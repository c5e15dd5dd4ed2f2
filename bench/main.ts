// Prints every speed target as a Markdown table. `make bench ONLY="agents jobs"` runs some suites only.
import { cpus } from "node:os";
import process from "node:process";
import type { Row, Suite } from "./measure.ts";
import { COMMANDS, measured } from "./programs.ts";

const SUITES = ["agents", "limits", "claude", "scale", "jobs", "relay", "review", "changing", "host"];

function figure(value: number, unit: Row["unit"]): string {
  return unit === "x" ? `${value.toFixed(2)}x` : `${value.toFixed(value < 100 && unit ? 1 : 0)} ${unit}`.trim();
}

function cell(row: Row | undefined): string {
  if (!row) return "";
  return row.value > (row.target ?? Infinity)
    ? `**${figure(row.value, row.unit)} (missed)**`
    : figure(row.value, row.unit);
}

async function rowsFor(command: string[], suite: Suite): Promise<Row[]> {
  measured.command = command;
  return await Array.fromAsync(suite());
}

console.log(
  `${cpus().length} cores of ${cpus()[0]?.model}, ${process.platform} ${process.arch}; the model is scripted.\n`,
);
console.log("| Measurement | Target | npm | Binary | Figures for npm |\n| --- | --- | --- | --- | --- |");
for (const name of process.argv.length > 2 ? process.argv.slice(2) : SUITES) {
  const { suite } = await import(`./${name}.ts`) as { suite: Suite };
  const [npm, binary] = [await rowsFor(COMMANDS.npm, suite), await rowsFor(COMMANDS.binary, suite)];
  for (const row of npm) {
    const target = row.target === undefined ? "" : `${row.target}${row.unit === "x" ? "" : " "}${row.unit}`;
    const twin = binary.find((other) => other.name === row.name);
    console.log(`| ${row.name} | ${target} | ${cell(row)} | ${cell(twin)} | ${row.detail} |`);
  }
}
