import { CLI, type World } from "../tests/support/world.ts";
import { execute, type Program } from "./measure.ts";

type Place = Pick<World, "project" | "env">;

/** A program that runs in a world's project. */
export function program({ project, env }: Place, ...argv: string[]): Program {
  return { argv, cwd: project, env };
}

/** Runs the built command, and gives its stdout. */
export function cli(place: Place, ...args: string[]): Promise<string> {
  return execute(program(place, "node", CLI, ...args));
}

/** Runs the least that Node can: the floor for any command. */
export function bareNode(place: Place): Promise<string> {
  return execute(program(place, "node", "-e", "0"));
}
