import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import process from "node:process";
import { shellCommand } from "../../src/base/text.ts";
import { until } from "./scratch.ts";
import { ACCEPT, CLI, type World } from "./world.ts";

export const lacksTerminal = process.platform !== "linux" || !existsSync("/usr/bin/script");

/** Makes an attached run at a terminal, and types `answer` once it shows `question`. */
export async function atTerminal(world: World, flags: string[], question: string, answer: string) {
  const command = shellCommand(["node", CLI, "run", ACCEPT, "--execution", "attached", ...flags]);
  const child = spawn("script", ["-qec", command, "/dev/null"], { cwd: world.project, env: world.env });
  let screen = "";
  child.stdout.on("data", (chunk) => screen += chunk);
  await until("it asks", () => screen.includes(question));
  child.stdin.write(`${answer}\n`);
  const [code] = await once(child, "close");
  return { code, screen };
}
