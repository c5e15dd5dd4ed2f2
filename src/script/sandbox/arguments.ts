// Checks what a script passed to our globals. Each function throws `workflow_input_invalid`.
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
import { AGENT_OPTIONS } from "../names.ts";

const MAX_IGNORED = 20;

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

function agentOptions(given: JsonObject): AgentOptions {
  const describe = (name: string): string => `The ${name} option of agent()`;
  const options: AgentOptions = captions(given, ["label", "phase"], describe);
  const { key = null, schema = null, effort = null, isolation = null } = given;
  if (key !== null) {
    const isValid = typeof key === "string" && /^[\w.:/@+-]{1,160}$/.test(key);
    options.key = isValid ? key : expected(describe("key"), "a string of 1 to 160 of A-Z a-z 0-9 _ . : / @ + -", key);
  }
  if (schema !== null) {
    const isValid = isObject(schema) || typeof schema === "boolean";
    options.schema = isValid ? schema : expected(describe("schema"), "a JSON Schema object", schema);
  }
  if (effort !== null) {
    options.effort = EFFORTS.find((name) => name === effort) ??
      expected(describe("effort"), `one of ${EFFORTS.join(", ")}`, effort);
  }
  if (isolation !== null) {
    options.isolation = isolation === "worktree" ? isolation : expected(describe("isolation"), '"worktree"', isolation);
  }
  if (flag(describe("readOnly"), given.readOnly)) options.readOnly = true;
  for (const name of ["model", "agentType"] as const) {
    if ((given[name] ?? null) !== null) options[name] = text(describe(name), given[name]);
  }
  const { disallowedTools = null, stallMs = null, ignored } = given;
  if (disallowedTools !== null) {
    const names = [disallowedTools].flat().map((name) => text(`Each name in the disallowedTools of agent()`, name));
    options.disallowedTools = toolNames(names);
  }
  if (stallMs !== null) {
    const isValid = typeof stallMs === "number" && stallMs >= 0;
    options.stallMs = isValid
      ? Math.min(Math.ceil(stallMs), MAX_DELAY_MS)
      : expected(describe("stallMs"), "milliseconds", stallMs);
  }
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
  workflow: ([target, args]) => ({ kind: "workflow", target: workflowTarget(target), args }),
  timer: ([delay]) => ({
    kind: "timer",
    delayMs: typeof delay === "number" ? Math.min(Math.max(Math.trunc(delay), 0), MAX_DELAY_MS) : 0,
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
