/** Our globals that Agent Script lacks. A script that uses one is in the `ultracode` dialect. */
export const ULTRACODE_GLOBALS = ["workspaceContext", "changeEvidence", "hash", "announcePlan", "announcePhasePlan"];

/** Every name in `ScriptGlobals`. */
export const WORKFLOW_GLOBALS: readonly string[] = [
  ..."agent exec ask worktree parallel pipeline workflow phase log console args budget".split(" "),
  ..."setTimeout setInterval clearTimeout clearInterval".split(" "),
  ...ULTRACODE_GLOBALS,
];

/** The globals that are loaded into a sandbox when a script first uses one. */
export const EXTRA_GLOBALS =
  "URL URLSearchParams TextEncoder TextDecoder Intl structuredClone atob btoa AbortController AbortSignal".split(" ");

/** The engine's own globals that a script keeps. The sandbox removes every other. */
export const ENGINE_GLOBALS = `Object Array Boolean Number BigInt String Symbol RegExp Date Math JSON Reflect Proxy
  Promise Iterator Map Set WeakMap WeakSet Error EvalError RangeError ReferenceError SyntaxError TypeError URIError
  AggregateError DOMException ArrayBuffer DataView Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array
  Int32Array Uint32Array BigInt64Array BigUint64Array Float16Array Float32Array Float64Array Infinity NaN undefined
  parseInt parseFloat isNaN isFinite decodeURI decodeURIComponent encodeURI encodeURIComponent escape unescape
  queueMicrotask`.split(/\s+/);

/** The options that `agent()` reads. */
export const AGENT_OPTIONS = [
  "label",
  "phase",
  "key",
  "schema",
  "provider",
  "model",
  "effort",
  "isolation",
  "readOnly",
  "agentType",
  "disallowedTools",
  "stallMs",
  "timeoutMs",
  "signal",
  "worktree",
  "thread",
] as const;

/** The options that `exec()` reads. */
export const EXEC_OPTIONS = ["label", "phase", "key", "worktree", "readOnly", "timeoutMs", "signal"] as const;

/** The options that `ask()` reads. */
export const ASK_OPTIONS = ["label", "key", "schema", "signal"] as const;

/** Why `phase(title, callback)` is refused, at load or at run time. */
export const PHASE_TAKES_NO_FUNCTION = "phase() takes only a title, and would never call this function. " +
  'It starts a group that lasts until the next phase(): write phase("Title"); and put the steps after it.';

const REASONS = {
  clock: "a resume runs the script again and must see the same values. Pass the time in through args",
  random: "a resume runs the script again and must see the same values. Vary by index, or pass a seed in args",
  code: "code built from text cannot be checked before the run. Write it as an ordinary function",
  outside: "a script cannot touch the outside world, so that it can be replayed. Have an agent do that work",
  global: "it would reach globals in a way that cannot be checked before the run. Name the global itself",
};

/** Why a construct is banned. */
export type BanKind = keyof typeof REASONS;

/** What a script's author is told about a banned construct, at load or at run time. */
export function banMessage(construct: string, kind: BanKind): string {
  return `${construct} is not allowed in a workflow script: ${REASONS[kind]}.`;
}
