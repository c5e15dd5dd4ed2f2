import { join } from "node:path";
import { CLI, REPOSITORY, type World } from "../tests/support/world.ts";
import { execute, type Program } from "./measure.ts";

type Place = Pick<World, "project" | "env">;

/** The ways in which people start the program. */
export const COMMANDS = { npm: ["node", CLI], binary: [join(REPOSITORY, "dist/ultracode-for-codex")] };

/** The one that the suites are measuring now. */
export const measured = { command: COMMANDS.npm };

/** A program that runs in a world's project. */
export function program({ project, env }: Place, ...argv: string[]): Program {
  return { argv, cwd: project, env };
}

/** Runs the measured command, and gives its stdout. */
export function cli(place: Place, ...args: string[]): Promise<string> {
  return execute(program(place, ...measured.command, ...args));
}

/** Runs the least that Node can: the floor for any command. */
export function bareNode(place: Place): Promise<string> {
  return execute(program(place, "node", "-e", "0"));
}
