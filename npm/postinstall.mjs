// npm's `postinstall`: says what an upgrade has left out of date in Codex. It never fails an install.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import process from "node:process";

const COMMAND = "npm/dist/cli.js";

// In a checkout, npm runs this before `prepare` has built the command.
if (existsSync(COMMAND)) spawnSync(process.execPath, [COMMAND, "postinstall"], { stdio: "inherit" });
