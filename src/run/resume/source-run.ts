import { existsSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { pick } from "../../base/collections.ts";
import { invalidInput, WorkflowError } from "../../base/errors.ts";
import { isObject, type Json } from "../../base/json.ts";
import { entriesOf } from "../../base/paths.ts";
import { shellCommand } from "../../base/text.ts";
import { askGit } from "../../git/command.ts";
import { projectRoot } from "../../git/project.ts";
import { isRunning, lineageOf } from "../../journal/attempts.ts";
import type { Runtime, Start } from "../../journal/entries.ts";
import { attemptNamed } from "../../journal/layout.ts";
import { readStart } from "../../journal/reader.ts";
import { storedArgs, storedText } from "../../journal/values.ts";
import { flagFor, NO_GRANTS } from "../../settings/grants.ts";
import type { RunOptions } from "../../settings/types.ts";
import type { FoundScript } from "../../workflows/saved.ts";
import { checkRefPolicy } from "../plan/select.ts";
import type { RunRequest } from "../request.ts";

/** What a resume takes from the newest attempt of the run that it names. */
export interface SourceRun {
  directory: string;
  script: FoundScript;
  args: Json | undefined;
  runtime: Runtime;
}

/** Codex's sandbox can leave empty folders where a project was. */
function holdsNothing(path: string): boolean {
  return entriesOf(path).every((entry) => entry.isDirectory() && holdsNothing(join(path, entry.name)));
}

/** Where the top of the repository was, for a run whose project has moved to `cwd`. Throws if it is another project. */
export function formerPlace({ cwd: former, project, workspaceFingerprint }: Runtime, cwd: string): string {
  const refuse = (why: string): Error => invalidInput(`The resumed run belongs to another project${why}.`);
  const head = isObject(workspaceFingerprint) && workspaceFingerprint.head;
  if (head ? !holdsNothing(former) : existsSync(former)) throw refuse(`; pass ${shellCommand(["--cwd", former])}`);
  const gone = `, which was at ${former}`;
  if (typeof head !== "string") throw refuse(`${gone}. It had no commit to know it by, so move it back there`);
  if (!askGit({ directory: cwd }, ["rev-parse", "--quiet", "--verify", `${head}^{commit}`])) {
    throw refuse(`${gone}: ${cwd} does not have its commit ${head.slice(0, 12)}. Pass its new place as --cwd`);
  }
  const root = projectRoot(cwd);
  const top = project ?? resolve(former, relative(cwd, root));
  const counterpart = join(root, relative(top, former));
  if (counterpart !== cwd) throw refuse(`'s folder; pass ${shellCommand(["--cwd", counterpart])}`);
  return top;
}

/** Finds the attempt to carry on from: the run's newest, so that nothing that any resume paid for is lost. */
export function readSourceRun(runId: string, cwd: string): SourceRun {
  const { newest: directory, attempts } = lineageOf(attemptNamed(runId));
  if (isRunning(directory)) {
    const message = `${basename(directory)} is still running. Wait for it, or cancel it.`;
    throw new WorkflowError("workflow_resume_running", message);
  }
  const start = readStart(directory);
  const { runtime, workflowSource, workflowSourcePath: path } = start;
  if (runtime.cwd !== cwd) formerPlace(runtime, cwd);
  const run = { directories: attempts.reverse() };
  const source = JSON.parse(storedText(run, start.sourceHash));
  const script = { source, workflowSource, path, builtin: runtime.builtin };
  return { directory, script, args: storedArgs(run, start), runtime };
}

/** What a launch chose, apart from its grants and from how it was shown. */
export function earlierChoices({ options, runtime }: Start): Pick<RunRequest, "command" | "defaults"> {
  const { command, ...chosen } = options ?? {};
  const kept = Object.entries(chosen).filter(([name]) =>
    !(name in NO_GRANTS) && !/^(permission|executionMode|progress)$/.test(name)
  );
  return { command, defaults: { ...Object.fromEntries(kept), ...pick(runtime, "refPolicy", "evidenceScope") } };
}

/** The grants that the resumed run had, and that this request neither repeats nor decides otherwise. */
export function omittedGates(
  { runtime }: Pick<Start, "runtime">,
  request: RunRequest,
  options: Partial<RunOptions>,
): Partial<RunOptions> {
  const closed: Partial<RunOptions> = { ...NO_GRANTS, evidenceScope: "default" };
  return Object.fromEntries(
    Object.entries({ ...runtime.grants, evidenceScope: runtime.evidenceScope }).filter(([name, had]) => {
      const gate = name as keyof RunOptions;
      return request[gate] === undefined &&
        ![closed[gate], options[gate], "disabled"].map(String).includes(String(had));
    }),
  );
}

/** Power is never inherited, yet dropping it by accident would run every agent again. So it must be said either way. */
export function checkGates({ runtime }: SourceRun, request: RunRequest, options: RunOptions): void {
  checkRefPolicy("The resumed run", runtime.refPolicy, options.refPolicy);
  const omitted = Object.entries(omittedGates({ runtime }, request, options));
  if (!omitted.length) return;
  const flags = shellCommand(omitted.flatMap(([gate, had]) => flagFor(gate, had)));
  throw invalidInput(
    `The resumed run had ${flags}. Pass that again, or another value. With less, its agents run again.`,
  );
}
