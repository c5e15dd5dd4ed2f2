import { messageOf, UserError } from "../../../base/errors.ts";
import { readUserFile } from "../../../base/files.ts";
import type { Json } from "../../../base/json.ts";
import { locate } from "../../../run/plan/select.ts";
import type { RunRequest, Selector } from "../../../run/request.ts";
import { MAX_VALUE_BYTES } from "../../../script/host.ts";
import type { Input } from "../../command.ts";
import { wantsPlain } from "../../output.ts";
import type { RUN_FLAGS } from "../../table/run.ts";

/** What the user gave to `run`. */
export type RunInput = Input<typeof RUN_FLAGS>;

function selectorOf({ flags, operands: [operand] }: RunInput): Selector | undefined {
  const { name, script, "script-file": scriptFile, "script-path": scriptPath } = flags;
  const given = [{ scriptFile: operand }, { name }, { script }, { scriptFile }, { scriptPath }]
    .filter((selector) => Object.values(selector)[0] !== undefined);
  if (given.length > 1) throw new UserError("Give only one of a script file, --name, --script and --script-path.");
  return given[0] as Selector | undefined;
}

function argsOf({ flags: { args, "args-file": file, cwd = "." } }: RunInput): Json | undefined {
  if (args !== undefined && file !== undefined) throw new UserError("Give --args or --args-file, not both.");
  const text = file === undefined ? args : readUserFile(locate(file, cwd), "args file", MAX_VALUE_BYTES);
  try {
    return text === undefined ? undefined : JSON.parse(text) as Json;
  } catch (error) {
    const example = file ? "" : ` Quote it for the shell, as in --args '{"key":"value"}'.`;
    throw new UserError(`${file ?? "--args"} is not valid JSON: ${messageOf(error).replace(/\s+/g, " ")}.${example}`);
  }
}

/** The request that the flags of `run` make. */
export function requestOf(input: RunInput): RunRequest {
  const { flags } = input;
  return {
    cwd: flags.cwd,
    selector: selectorOf(input),
    resumeFromRunId: flags["resume-from-run-id"],
    args: argsOf(input),
    dialect: flags.dialect,
    model: flags.model,
    budget: flags.budget,
    command: flags.command,
    executionMode: flags.execution,
    progress: wantsPlain(flags) ? "plain" : flags.progress,
    permission: flags.permission,
    retryLimit: flags["retry-limit"],
    timeoutMs: flags["timeout-ms"],
    heartbeatMs: flags["heartbeat-ms"],
    stallTimeoutMs: flags["stall-timeout-ms"],
    onUsageLimit: flags["on-usage-limit"],
    worktreeRetention: flags["worktree-retention"],
    agentConcurrency: flags["agent-concurrency"],
    nestedWorkflows: flags["nested-workflows"],
    evidenceScope: flags["evidence-scope"],
    refPolicy: flags["ref-policy"],
    agentWebSearch: flags["agent-web-search"],
    agentFileWrite: flags["agent-file-write"],
    agentNetwork: flags["agent-network"],
    agentTypes: flags["agent-types"],
    agentMcp: flags["agent-mcp"],
    reasoningEffort: flags["reasoning-effort"],
    verbosity: flags.verbosity,
  };
}
