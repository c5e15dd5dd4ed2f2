import { choice, duration, HOST_NAME, integer, listOf, PROVIDER_NAME, text, type ValueType } from "../base/values.ts";
import { EFFORTS } from "../script/host.ts";

const GATE = choice("disabled", "enabled");

/** `auto` is on for a portable script, whose format has the feature. */
const FEATURE = choice("auto", "disabled", "enabled");

function orDisabled(list: ValueType<string[]>): ValueType<string[]> {
  return { ...list, parse: (value) => list.parse(value === "disabled" ? "" : value) };
}

/** The name of a provider of the user's Codex configuration, or `claude`. */
export const PROVIDER: ValueType<string> = {
  placeholder: "NAME",
  expected: "the name of a model provider of your Codex configuration, or claude",
  parse: (value) => PROVIDER_NAME.test(value) ? value : undefined,
};

/** A reasoning effort. */
export const EFFORT: ValueType<string> = choice(...EFFORTS);

const CONCURRENCY: ValueType<"auto" | "unbounded" | number> = {
  placeholder: "auto|unbounded|N",
  expected: "auto, unbounded or a whole number from 1",
  completes: ["auto", "unbounded"],
  parse: (value) => choice("auto", "unbounded").parse(value) ?? integer(1).parse(value),
};

/** A limit that `none` lifts. */
function orNone(limit: ValueType<number>): ValueType<number | "none"> {
  const parse = (value: string): number | "none" | undefined => choice("none").parse(value) ?? limit.parse(value);
  return { ...limit, expected: `${limit.expected}, or none`, parse };
}

/** A number of tokens. */
export const TOKENS: ValueType<number | "none"> = orNone({
  placeholder: "TOKENS",
  expected: "a number of tokens, such as 500000, 500k or 1.5m",
  parse(value: string): number | undefined {
    const [, amount, unit] = /^\+?(\d+|\d*\.\d+(?=[km]))([km]?)$/.exec(value.toLowerCase()) ?? [];
    const tokens = Math.round(Number(amount) * (unit === "m" ? 1e6 : unit === "k" ? 1e3 : 1));
    return Number.isSafeInteger(tokens) && tokens > 0 ? tokens : undefined;
  },
});

const PERCENTAGE: ValueType<number> = {
  placeholder: "PERCENT",
  expected: "a whole percentage from 1 to 100",
  parse: (value) => integer(1, 100).parse(value.replace(/%$/, "")),
};

// A bare number could as well mean minutes, so one too small to be milliseconds is refused.
const AGENT_TIME = duration("a time of a second or more, such as 90s, 20m or 1h", { minMs: 1000, bareUnit: "ms" });

const HOSTS = listOf("HOST", "hosts with no scheme or port, such as registry.npmjs.org or *.example.com", HOST_NAME);

const NETWORK: ValueType<"disabled" | "enabled" | string[]> = {
  placeholder: `${GATE.placeholder}|${HOSTS.placeholder}`,
  expected: `disabled, enabled or ${HOSTS.expected}`,
  completes: GATE.completes,
  parse(value: string): "disabled" | "enabled" | string[] | undefined {
    const hosts = HOSTS.parse(value.toLowerCase());
    return GATE.parse(value) ?? (hosts?.length ? hosts : undefined);
  },
};

/** The `workflow` block of the settings. The flags of `run` take the same values. */
export const WORKFLOW_SETTINGS = {
  executionMode: choice("background", "attached"),
  progress: choice("jsonl", "plain"),
  permission: choice("ask", "allow", "deny"),
  retryLimit: integer(0),
  timeoutMs: integer(0),
  heartbeatMs: integer(0),
  stallTimeoutMs: integer(0),
  retryDelayMs: integer(1, 60_000),
  onUsageLimit: choice("wait", "fail"),
  maxTokens: TOKENS,
  maxQuota: orNone(PERCENTAGE),
  agentTimeout: orNone(AGENT_TIME),
  worktreeRetention: choice("preserve-all", "remove-clean"),
  worktreeSetup: { placeholder: "COMMAND", expected: "a shell line", parse: (line: string): string => line.trim() },
  agentConcurrency: CONCURRENCY,
  maxAgents: integer(1, 100_000),
  nestedWorkflows: FEATURE,
  evidenceScope: choice("default", "all"),
  refPolicy: choice("strict", "lenient"),
  agentWebSearch: GATE,
  agentFileWrite: choice("disabled", "enabled", "workspace"),
  agentNetwork: NETWORK,
  agentTypes: FEATURE,
  agentMcp: orDisabled(listOf("NAME", "MCP server names (letters, digits, _ and -)", /^[\w-]+$/)),
  agentProviders: orDisabled(listOf("NAME", "provider names (letters, digits, _, . and -)", PROVIDER_NAME)),
  agentRead: { ...orDisabled(listOf("PATH", "paths", /^[^\0]+$/)), completes: "file" as const },
};

/** The `codex` block, without its tiers. */
export const CODEX_SETTINGS = { reasoningEffort: EFFORT, verbosity: choice("low", "medium", "high") };

const FILE_NAME: ValueType<string> = {
  placeholder: "NAME",
  expected: "a file name without a directory",
  parse: (value) => /^\w[\w.-]*$/.test(value) ? value : undefined,
};

const RUN_DIRECTORY: ValueType<string> = {
  placeholder: "DIR",
  expected: "a path that starts with {stateRoot} or the root and ends with /{jobId}",
  parse: (value) => /^(\{stateRoot\}|[A-Za-z]:)?[\\/](.*[\\/])?\{jobId\}$/.test(value) ? value : undefined,
};

/** The `workflow.background` block. */
export const BACKGROUND_SETTINGS = {
  runDir: RUN_DIRECTORY,
  resultFile: FILE_NAME,
  progressFile: FILE_NAME,
  metadataFile: FILE_NAME,
  pidFile: FILE_NAME,
};

/** One block under `codex.tiers`. */
export const TIER_SETTINGS = { provider: PROVIDER, model: text("MODEL"), effort: EFFORT };

/** The values of a block. */
export type ValuesOf<Block> = { [Key in keyof Block]: Block[Key] extends ValueType<infer T> ? T : never };

/** What both a setting and a flag can choose for a run. */
export type RunOptions = ValuesOf<typeof WORKFLOW_SETTINGS & typeof CODEX_SETTINGS>;

/** What an advisory model name, such as `haiku`, stands for. What it leaves out comes from the run. */
export type Tier = Partial<ValuesOf<typeof TIER_SETTINGS>>;

/** The packaged settings with the user's laid over them. */
export interface Settings {
  run: RunOptions;
  background: ValuesOf<typeof BACKGROUND_SETTINGS>;
  tiers: Record<string, Tier>;
}
