// Checks what a script passed to our globals. Each function throws `workflow_input_invalid`.
import { Buffer } from "node:buffer";
import { invalidInput } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { didYouMean } from "../../base/names.ts";
import { preview } from "../../base/text.ts";
import { MAX_DELAY_MS } from "../../base/values.ts";
import { toolNames } from "../claude-tools.ts";
import {
  type AgentOptions,
  EFFORTS,
  type HostCall,
  type PhasePlan,
  type ScriptNote,
  type StepKind,
  type WorkflowTarget,
} from "../host.ts";
import { AGENT_OPTIONS, ASK_OPTIONS, EXEC_OPTIONS } from "../names.ts";

const MAX_IGNORED = 20;
/** Below what Linux takes for one argument. */
const MAX_COMMAND_BYTES = 100_000;
const MAX_QUESTION_LENGTH = 100_000;

type Given = Json | undefined;

function expected(what: string, expectation: string, value: Given): never {
  const got = value === undefined || value === null ? "nothing" : preview(JSON.stringify(value), 60);
  throw invalidInput(`${what} must be ${expectation}; got ${got}.`);
}

function text(what: string, value: Given): string {
  return typeof value === "string" && value.trim() ? value : expected(what, "a string that is not empty", value);
}

function flag(what: string, value: Given): boolean {
  return typeof value === "boolean" ? value : (value ?? null) !== null && expected(what, "true or false", value);
}

function object(what: string, value: Given): JsonObject {
  return isObject(value) ? value : expected(what, "an object", value);
}

function array(what: string, value: Given): Json[] {
  return Array.isArray(value) ? value : expected(what, "an array", value);
}

/** The fields that are only shown. A number will do for one, and a blank one is left out. */
function captions<Name extends string>(
  owner: JsonObject,
  names: Name[],
  describe: (name: string) => string,
): { [N in Name]?: string } {
  const found: { [N in Name]?: string } = {};
  for (const name of names) {
    const value = owner[name] ?? "";
    if (typeof value !== "string" && typeof value !== "number") expected(describe(name), "a string", value);
    if (String(value).trim()) found[name] = String(value);
  }
  return found;
}

/** What is said of an option that has no effect. */
export function ignoredOptionNotice(name: string): string {
  return `agent() has no option ${preview(name, 60)}, and ignores it.${didYouMean(name, AGENT_OPTIONS)}`;
}

function nameFor(what: string, value: Given): string {
  const isValid = typeof value === "string" && /^[^\p{C}]{1,160}$/u.test(value) && value.trim() !== "";
  return isValid ? value : expected(what, "a name of 1 to 160 characters, on one line", value);
}

function delay(what: string, value: Given): number {
  return typeof value === "number" && value >= 0
    ? Math.min(Math.ceil(value), MAX_DELAY_MS)
    : expected(what, "milliseconds", value);
}

/** Those that several kinds of step have. The guest has left out what this kind lacks. */
function stepOptions(given: JsonObject, describe: (name: string) => string): AgentOptions {
  const options: AgentOptions = captions(given, ["label", "phase"], describe);
  const { key = null, worktree = null, schema = null } = given;
  if (key !== null) {
    const isValid = typeof key === "string" && /^[\w.:/@+-]{1,160}$/.test(key);
    options.key = isValid ? key : expected(describe("key"), "a string of 1 to 160 of A-Z a-z 0-9 _ . : / @ + -", key);
  }
  if (worktree !== null) options.worktree = nameFor(describe("worktree"), worktree);
  if (schema !== null) {
    const isValid = isObject(schema) || typeof schema === "boolean";
    options.schema = isValid ? schema : expected(describe("schema"), "a JSON Schema object", schema);
  }
  if (flag(describe("readOnly"), given.readOnly)) options.readOnly = true;
  if ((given.timeoutMs ?? null) !== null) options.timeoutMs = delay(describe("timeoutMs"), given.timeoutMs);
  return options;
}

function refuseUnknown(global: string, names: readonly string[], { ignored }: JsonObject, advice: string): void {
  const [unknown] = Array.isArray(ignored) ? ignored.map(String) : [];
  if (!unknown) return;
  throw invalidInput(`${global}() has no option ${preview(unknown, 60)}.${didYouMean(unknown, names) || ` ${advice}`}`);
}

function execCall(command: Given, given: JsonObject): HostCall<"exec"> {
  const describe = (name: string): string => `The ${name} option of exec()`;
  const words = [command].flat();
  if (!words[0] || words.some((word) => typeof word !== "string" || word.includes("\0")) || !String(words[0]).trim()) {
    expected("The command of exec()", "a shell line, or an array of a program and its arguments", command);
  }
  if (Buffer.byteLength(words.join(" ")) > MAX_COMMAND_BYTES) {
    throw invalidInput(`The command of exec() is longer than the limit of ${MAX_COMMAND_BYTES} bytes. Split it.`);
  }
  // To ignore one such as `cwd` or `env` would run another command than was meant.
  refuseUnknown("exec", EXEC_OPTIONS, given, "Say it in the shell line.");
  return { kind: "exec", command: command as string | string[], options: stepOptions(given, describe) };
}

function askCall(given: Given, options: JsonObject): HostCall<"ask"> {
  const question = text("The question of ask()", given);
  if (question.length > MAX_QUESTION_LENGTH) {
    throw invalidInput(`The question of ask() is longer than the limit of ${MAX_QUESTION_LENGTH} characters.`);
  }
  // To ignore one such as `default` or `choices` would ask another question than was meant.
  refuseUnknown("ask", ASK_OPTIONS, options, "A schema says which answers it takes.");
  return { kind: "ask", question, options: stepOptions(options, (name) => `The ${name} option of ask()`) };
}

function agentOptions(given: JsonObject): AgentOptions {
  const describe = (name: string): string => `The ${name} option of agent()`;
  const options: AgentOptions = stepOptions(given, describe);
  const { effort = null, isolation = null, thread = null } = given;
  if (thread !== null) options.thread = nameFor(describe("thread"), thread);
  if (effort !== null) {
    options.effort = EFFORTS.find((name) => name === effort) ??
      expected(describe("effort"), `one of ${EFFORTS.join(", ")}`, effort);
  }
  if (isolation !== null) {
    options.isolation = isolation === "worktree" ? isolation : expected(describe("isolation"), '"worktree"', isolation);
  }
  for (const name of ["provider", "model", "agentType"] as const) {
    if ((given[name] ?? null) !== null) options[name] = text(describe(name), given[name]);
  }
  const { disallowedTools = null, stallMs = null, ignored } = given;
  if (disallowedTools !== null) {
    const names = [disallowedTools].flat().map((name) => text(`Each name in the disallowedTools of agent()`, name));
    options.disallowedTools = toolNames(names);
  }
  if (stallMs !== null) options.stallMs = delay(describe("stallMs"), stallMs);
  if (Array.isArray(ignored)) options.ignored = ignored.slice(0, MAX_IGNORED).map(String);
  return options;
}

function workflowTarget(target: Given): WorkflowTarget {
  const what = "The first argument of workflow()";
  if (typeof target === "string") return { name: text(what, target) };
  const fields = isObject(target) ? target : {};
  const [kind, other] = ["name", "scriptPath", "script"].filter((name) => (fields[name] ?? null) !== null);
  if (!kind || other) expected(what, "a name, { scriptPath } or { script }", target);
  return { [kind]: text(`The ${kind} given to workflow()`, fields[kind]) } as WorkflowTarget;
}

/** For each kind of step, the call that a script's arguments ask for. */
export const CALL_CHECKS: { [Kind in StepKind]: (values: Json[]) => HostCall<Kind> } = {
  agent: ([prompt, options]) => ({
    kind: "agent",
    prompt: text("The prompt of agent()", prompt),
    options: agentOptions(object("The second argument of agent()", options ?? {})),
  }),
  exec: ([command, options]) => execCall(command, object("The second argument of exec()", options ?? {})),
  ask: ([question, options]) => askCall(question, object("The second argument of ask()", options ?? {})),
  worktree: ([name, request]) => {
    const [action, message = null] = request as [HostCall<"worktree">["action"], Given];
    const said = message !== null && { message: text("The message of keep()", message).replaceAll("\0", "") };
    return { kind: "worktree", name: nameFor("The argument of worktree()", name), action, ...said };
  },
  workflow: ([target, args]) => ({ kind: "workflow", target: workflowTarget(target), args }),
  timer: ([delayMs, repeats]) => ({
    kind: "timer",
    ...repeats === true && { repeats },
    delayMs: typeof delayMs === "number" ? Math.min(Math.max(Math.trunc(delayMs), 0), MAX_DELAY_MS) : 0,
  }),
  workspaceContext: ([given]) => ({
    kind: "workspaceContext",
    options: object("The argument of workspaceContext()", given ?? {}),
  }),
  changeEvidence: ([given]) => ({
    kind: "changeEvidence",
    options: object("The argument of changeEvidence()", given ?? {}),
  }),
};

function phasePlan(path: string, value: Given): PhasePlan {
  const plan = object(path, value);
  return {
    ...captions(plan, ["id", "goal"], (name) => `${path}.${name}`),
    title: text(`${path}.title`, plan.title),
    agents: array(`${path}.agents`, plan.agents).map((entry, index) => {
      const entryPath = `${path}.agents[${index}]`;
      const agent = object(entryPath, entry);
      const shown = captions(agent, ["id", "focus", "label"], (name) => `${entryPath}.${name}`);
      return { ...shown, title: text(`${entryPath}.title`, agent.title) };
    }),
  };
}

/** The note that a script's argument asks for. */
export function checkNote(global: "phase" | "announcePlan" | "announcePhasePlan", value: Given): ScriptNote {
  if (global === "phase") return { kind: "phase", title: text("The title of phase()", value) };
  const path = `${global}(): plan`;
  if (global === "announcePhasePlan") return { kind: "phasePlan", plan: phasePlan(path, value) };
  const plan = object(path, value);
  return {
    kind: "plan",
    ...captions(plan, ["mode", "rationale"], (name) => `${path}.${name}`),
    phases: array(`${path}.phases`, plan.phases).map((phase, index) => phasePlan(`${path}.phases[${index}]`, phase)),
  };
}
