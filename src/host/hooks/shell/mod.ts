import { PRODUCT } from "../../../base/product.ts";
import { type SimpleCommand, simpleCommands } from "../../../base/shell.ts";
import { isJobId } from "../../../relay/record/record.ts";
import type { HookedToolCall, JobAction } from "../tool-call.ts";
import { mayRunLong } from "./duration.ts";

const FOREGROUND_MARKER = /^\s*(#\s*cpj:foreground\b|CPJ_FOREGROUND=1\s)/;
const MEMORY_PATH = /(^|\/)MEMORY\.md$|\/memories(\/|$)/;
/** With a version after `npx`, or a platform in the name of a binary. */
const PRODUCT_NAME = new RegExp(`^${PRODUCT}([@-]|$)`);
const LAUNCHES = ["process start", "process rerun", "run"];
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

/** What a shell command does, as far as its text shows. Undefined when it cannot be parsed. */
export function readShellCall(script: string): HookedToolCall | undefined {
  const commands = simpleCommands(script);
  if (!commands) return undefined;
  const others = commands.filter((command) => !productArguments(command));
  return {
    actions: commands.map(productArguments).flatMap((args) => args ? actionOf(args) : []),
    mayRunLong: others.some(mayRunLong),
    isMarkedForeground: FOREGROUND_MARKER.test(script),
    searchesMemory: others.some(({ args }) => args.some((arg) => MEMORY_PATH.test(arg))),
  };
}
