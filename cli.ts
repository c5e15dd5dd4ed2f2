#!/usr/bin/env node
import process from "node:process";
import manifest from "./package.json" with { type: "json" };

const argv = process.argv.slice(2);
if (argv[0] === "--version") {
  process.stdout.write(`${manifest.name} ${manifest.version}\n`);
} else {
  const { main } = await import("./src/cli/main.ts");
  const exitCode = await main(argv);
  process.exitCode ||= exitCode;
}
