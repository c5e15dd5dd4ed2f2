import { pick } from "../../../base/collections.ts";
import { messageOf, UserError } from "../../../base/errors.ts";
import { readUserFile } from "../../../base/files.ts";
import type { Json } from "../../../base/json.ts";
import { locate } from "../../../run/plan/select.ts";
import type { RunRequest, Selector } from "../../../run/request.ts";
import { MAX_VALUE_BYTES } from "../../../script/host.ts";
import { flagFor, GRANTED_BY, type Grants } from "../../../settings/grants.ts";
import { CODEX_SETTINGS, WORKFLOW_SETTINGS } from "../../../settings/types.ts";
import type { Input } from "../../command.ts";
import { wantsPlain } from "../../output.ts";
import type { COMMON_FLAGS, RUN_FLAGS } from "../../table/run.ts";

/** What the user gave to `run`. */
export type RunInput = Input<typeof RUN_FLAGS>;

/** What the user gave to any command that starts a run. */
export type CommonInput = Input<typeof COMMON_FLAGS>;

function selectorOf({ flags, operands: [operand] }: RunInput): Selector | undefined {
  const { name, script, "script-file": scriptFile, "script-path": scriptPath } = flags;
  const given = [{ scriptFile: operand }, { name }, { script }, { scriptFile }, { scriptPath }]
    .filter((selector) => Object.values(selector)[0] !== undefined);
  if (given.length > 1) throw new UserError("Give only one of a script file, --name, --script and --script-path.");
  return given[0] as Selector | undefined;
}

function argsOf({ flags: { args, "args-file": file, "args-text": plainText, cwd = "." } }: RunInput): Json | undefined {
  if ([args, file, plainText].filter((given) => given !== undefined).length > 1) {
    throw new UserError("Give only one of --args, --args-file and --args-text.");
  }
  if (plainText !== undefined) return plainText;
  const text = file === undefined ? args : readUserFile(locate(file, cwd), "args file", MAX_VALUE_BYTES);
  try {
    return text === undefined ? undefined : JSON.parse(text) as Json;
  } catch (error) {
    const example = file ? "" : ` Quote it for the shell, as in --args '{"key":"value"}', or use --args-text.`;
    throw new UserError(`${file ?? "--args"} is not valid JSON: ${messageOf(error).replace(/\s+/g, " ")}.${example}`);
  }
}

/** The grants that `--allow` stands for. */
export function allowedBy(flags: CommonInput["flags"]): Partial<Grants> {
  // Writing in the project takes in writing in worktrees, and sorts after it.
  const grants = Object.fromEntries((flags.allow ?? []).toSorted().map((power) => GRANTED_BY[power]!));
  for (const [flag, value] of Object.entries(grants).map(([option, value]) => flagFor(option, value))) {
    const given = flags[flag.slice("--".length) as keyof typeof flags] ?? value;
    if (given !== value) {
      throw new UserError(`--allow gives ${flag} ${value}, and you also gave ${flag} ${given}. Drop one.`);
    }
  }
  return grants;
}

/** The request that the flags of `run` make. */
export function requestOf(input: RunInput): RunRequest {
  const { flags } = input;
  const options = Object.keys({ ...WORKFLOW_SETTINGS, ...CODEX_SETTINGS })
    .map((name) => [name, flags[flagFor(name, "")[0].slice("--".length) as keyof typeof flags]]);
  return {
    ...Object.fromEntries(options),
    ...allowedBy(flags),
    ...pick(flags, "cwd", "rerun", "dialect", "model", "budget", "command"),
    selector: selectorOf(input),
    resumeFromRunId: flags["resume-from-run-id"],
    args: argsOf(input),
    argFields: flags.arg?.map((field) => /^(.*?)=(.*)$/s.exec(field)!.slice(1) as [string, string]),
    progress: wantsPlain(flags) ? "plain" : flags.progress,
  };
}
