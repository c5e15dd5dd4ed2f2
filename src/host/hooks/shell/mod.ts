import { join } from "node:path";
import { codexHome } from "../../../base/homes.ts";
import { isWithin } from "../../../base/paths.ts";
import { PRODUCT } from "../../../base/product.ts";
import { type SimpleCommand, simpleCommands } from "../../../base/shell.ts";
import { isJobId } from "../../../relay/record/record.ts";
import { type Effect, strongest } from "../definitions.ts";
import type { HookedToolCall, JobAction } from "../tool-call.ts";
import { mayRunLong, onlyReads } from "./duration.ts";

const FOREGROUND_MARKER = /^\s*(#\s*cpj:foreground\b|CPJ_FOREGROUND=1\s)/;
const MEMORY_PATH = /((^|\/)\.codex|^\$\{?CODEX_HOME\b[^}]*?\}?)\/memories(\/|$)/;
/** With these an agent passes time, or looks for a process. */
const WAITING = ["sleep", "wait", "ps", "pgrep", "date", "echo", "printf", "true", ":", "test", "["];
const JOB_FILE = /\/job[-_][a-z0-9-]+\//;
/** With a version after `npx`, or a platform in the name of a binary. */
const PRODUCT_NAME = new RegExp(`^${PRODUCT}([@-]|$)`);
const LAUNCHES = ["process start", "process rerun", "run", "review", "task", "goal", "resume", "answer"];
const PROBES = ["process status", "process tail", "process result", "status", "result", "logs", "wait", "watch"];
const LAUNCHES_NOTHING = ["--help", "-h", "--validate", "--dry-run"];

/** The arguments that a command gives to this product. Undefined when it runs another program. */
function productArguments({ program, args }: SimpleCommand): string[] | undefined {
  const isProduct = (name = ""): boolean => PRODUCT_NAME.test(name);
  if (isProduct(program)) return args;
  if (program === "node") return args[0]?.split("/").includes(PRODUCT) ? args.slice(1) : undefined;
  if (!["npm", "pnpm", "yarn"].includes(program)) return undefined;
  const [verb = "", name, ...rest] = args.filter((arg, index) => arg !== "--" || index > 3);
  return ["exec", "x", "dlx"].includes(verb) && isProduct(name) ? rest : undefined;
}

function actionOf(args: string[]): JobAction | [] {
  const own = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  const name = own.slice(0, own[0] === "process" ? 2 : 1).join(" ");
  if (own.some((arg) => LAUNCHES_NOTHING.includes(arg))) return [];
  if (LAUNCHES.includes(name)) return { kind: "launch" };
  if (!PROBES.includes(name)) return [];
  const id = own.map((arg) => arg.replace(/^--job-id=/, "")).find(isJobId);
  const consumes = name.endsWith("result") && !own.includes("--peek");
  return { kind: "probe", id, waits: name === "wait" || own.includes("--wait"), consumes };
}

function effectOf(command: SimpleCommand): Effect {
  const own = productArguments(command);
  if (own) return [actionOf(own)].flat()[0]?.kind === "probe" ? "waits" : "acts";
  if (command.writesFile) return "acts";
  if (WAITING.includes(command.program)) return "waits";
  if (!onlyReads(command)) return "acts";
  return command.args.some((arg) => JOB_FILE.test(arg)) ? "waits" : "reads";
}

function isInMemory(path: string): boolean {
  return MEMORY_PATH.test(path) || isWithin(path, join(codexHome(), "memories"));
}

/** What a shell command does, as far as its text shows. Undefined when it cannot be parsed. */
export function readShellCall(script: string): HookedToolCall | undefined {
  const commands = simpleCommands(script);
  if (!commands) return undefined;
  const others = commands.filter((command) => !productArguments(command));
  return {
    actions: commands.map(productArguments).flatMap((args) => args ? actionOf(args) : []),
    effect: strongest(commands.map(effectOf)),
    doubtful: others.filter(mayRunLong),
    sleeps: others.some(({ program }) => program === "sleep"),
    isMarkedForeground: FOREGROUND_MARKER.test(script),
    searchesMemory: others.some(({ args }) => args.some(isInMemory)),
  };
}
