import { pick } from "../../../base/collections.ts";
import { messageOf, UserError } from "../../../base/errors.ts";
import { readUserFile } from "../../../base/files.ts";
import type { Json } from "../../../base/json.ts";
import { locate } from "../../../run/plan/select.ts";
import type { RunRequest, Selector } from "../../../run/request.ts";
import { MAX_VALUE_BYTES } from "../../../script/host.ts";
import { flagFor } from "../../../settings/grants.ts";
import { CODEX_SETTINGS, WORKFLOW_SETTINGS } from "../../../settings/types.ts";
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
  const options = Object.keys({ ...WORKFLOW_SETTINGS, ...CODEX_SETTINGS })
    .map((name) => [name, flags[flagFor(name, "")[0].slice("--".length) as keyof typeof flags]]);
  return {
    ...Object.fromEntries(options),
    ...pick(flags, "cwd", "rerun", "dialect", "model", "budget", "command"),
    selector: selectorOf(input),
    resumeFromRunId: flags["resume-from-run-id"],
    args: argsOf(input),
    progress: wantsPlain(flags) ? "plain" : flags.progress,
  };
}
