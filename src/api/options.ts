import { Buffer } from "node:buffer";
import { inspect } from "node:util";
import type { AgentBackend } from "../backends/backend.ts";
import { invalidInput, messageOf } from "../base/errors.ts";
import { isObject, type Json } from "../base/json.ts";
import { didYouMean } from "../base/names.ts";
import { choice, readValue, text, type ValueType } from "../base/values.ts";
import type { Question } from "../journal/terms.ts";
import type { RunRequest, Selector } from "../run/request.ts";
import { MAX_VALUE_BYTES } from "../script/host.ts";
import { DIALECTS } from "../script/script.ts";
import { CODEX_SETTINGS, TOKENS, WORKFLOW_SETTINGS } from "../settings/types.ts";
import type { ProgressEvent } from "../view/events.ts";

/** What to run, and on what. Each option is the flag of `run` with that name, and has the same default. */
export interface WorkflowOptions
  extends Omit<RunRequest, "executionMode" | "progress" | "resumeFromRunId" | "args" | "argFields" | "resumeWith"> {
  /** The script's args. It gets them as they come back from JSON. */
  args?: unknown;
  /** Runs the agents in place of Codex. The run closes it when it ends. */
  backend?: AgentBackend;
  /** Cancels the run, resumably. */
  signal?: AbortSignal;
  /** Answers the review of a saved workflow. Without it, one that needs a review is refused. */
  ask?(request: ProgressEvent<"workflow.permission.required">): boolean | Promise<boolean>;
  /** Puts a script's question to a person, until `signal` aborts. Without it, or if it gives undefined, the run waits. */
  onQuestion?(question: Question, signal: AbortSignal): Json | undefined | Promise<Json | undefined>;
}

const SELECTORS = ["name", "script", "scriptFile", "scriptPath"];
const { executionMode: _executionMode, progress: _progress, ...SETTINGS } = WORKFLOW_SETTINGS;

const PLAIN_OPTIONS: Record<string, ValueType<unknown>> = {
  ...SETTINGS,
  ...CODEX_SETTINGS,
  cwd: text("DIR"),
  dialect: choice(...DIALECTS),
  model: text("MODEL"),
  budget: TOKENS,
  command: text("FILE"),
  rerun: text("AGENT"),
};

function isFunction(value: unknown): boolean {
  return typeof value === "function";
}

const LIVE_OPTIONS: Record<string, [expected: string, accepts: (value: never) => boolean]> = {
  backend: [
    "an object with prepare, open and close, such as standIn() returns",
    ({ prepare, open, close }: AgentBackend) => [prepare, open, close].every(isFunction),
  ],
  signal: ["an AbortSignal", (signal: AbortSignal) => isFunction(signal.throwIfAborted)],
  ask: ["a function", isFunction],
  onQuestion: ["a function", isFunction],
};

function mustBe(name: string, expected: string, value: unknown): Error {
  return invalidInput(`${name} must be ${expected}; got ${inspect(value, { depth: 0, maxStringLength: 80 })}.`);
}

function selectorOf(value: unknown): Selector {
  const given = isObject(value) ? Object.entries(value).filter(([, text]) => text !== undefined) : [];
  const [kind = "", text] = given[0] ?? [];
  if (given.length === 1 && SELECTORS.includes(kind) && typeof text === "string") return { [kind]: text } as Selector;
  throw mustBe("selector", `an object with one of ${SELECTORS.join(", ")}, as a string`, value);
}

/** The script must see the same args now as in a resume, which reads them back from JSON. */
function argsOf(value: unknown): Json {
  let json: string | undefined;
  try {
    json = JSON.stringify(value);
  } catch (error) {
    throw invalidInput(`args must be a JSON value: ${messageOf(error)}`);
  }
  if (json === undefined) throw mustBe("args", "a JSON value", value);
  const size = Buffer.byteLength(json);
  if (size > MAX_VALUE_BYTES) throw invalidInput(`args has ${size} bytes as JSON; the limit is ${MAX_VALUE_BYTES}.`);
  return JSON.parse(json);
}

function plainOption(name: string, value: unknown): unknown {
  const type = PLAIN_OPTIONS[name]!;
  const isList = ["agentMcp", "agentNetwork", "agentRead", "agentProviders"].includes(name) && Array.isArray(value);
  if (!isList && typeof value !== "string" && typeof value !== "number") throw mustBe(name, type.expected, value);
  return readValue(type, String(value), name);
}

function unknownOption(name: string): Error {
  const names = ["selector", "args", ...Object.keys({ ...LIVE_OPTIONS, ...PLAIN_OPTIONS })];
  const hint = SELECTORS.includes(name) ? ` Pass it as selector: { ${name} }.` : didYouMean(name, names);
  return invalidInput(`There is no option ${JSON.stringify(name)}.${hint || ` The options are ${names.join(", ")}.`}`);
}

/** Checks options as the command checks its flags, since a caller may have no types. `null` counts as left out. */
export function requestOf(options: WorkflowOptions): RunRequest {
  if (!isObject(options as unknown)) throw mustBe("The options", "an object", options);
  const request: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined || (value === null && name !== "args")) continue;
    if (name === "selector") request.selector = selectorOf(value);
    else if (name === "rerun") request.rerun = [value].flat().map((one) => plainOption(name, one));
    else if (name === "args") request.args = argsOf(value);
    else if (Object.hasOwn(PLAIN_OPTIONS, name)) request[name] = plainOption(name, value);
    else if (!Object.hasOwn(LIVE_OPTIONS, name)) throw unknownOption(name);
    else if (!LIVE_OPTIONS[name]![1](value as never)) throw mustBe(name, LIVE_OPTIONS[name]![0], value);
  }
  return request;
}

/** Checks the id of a run, or a prefix of it. */
export function runIdOf(value: unknown): string {
  if (typeof value === "string" && value.trim()) return value;
  throw mustBe("The run", "its id", value);
}
