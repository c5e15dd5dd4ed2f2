#!/usr/bin/env node
import process from "node:process";
import { claimProcess, PRODUCT, VERSION } from "./src/base/product.ts";

async function start(argv: string[]): Promise<void> {
  if (argv[0] === "--version") return void process.stdout.write(`${PRODUCT} ${VERSION}\n`);
  claimProcess();
  const { main } = await import("./src/cli/main.ts");
  const exitCode = await main(argv);
  process.exitCode ||= exitCode;
}

// Node's exit code for a top-level `await` that never settles, which CommonJS lacks: unfinished work is no success.
const abandon = (): void => void (process.exitCode ||= 13);
process.once("beforeExit", abandon);
start(process.argv.slice(2)).then(() => process.off("beforeExit", abandon));
