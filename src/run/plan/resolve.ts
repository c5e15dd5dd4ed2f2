import { relative, resolve } from "node:path";
import { pick } from "../../base/collections.ts";
import { invalidInput, UserError } from "../../base/errors.ts";
import { userHome } from "../../base/homes.ts";
import type { Json } from "../../base/json.ts";
import { isWithin, reachable } from "../../base/paths.ts";
import { readValue, type ValueType } from "../../base/values.ts";
import type { TypeFinder } from "../../engine/agent/profile.ts";
import { projectRoot } from "../../git/project.ts";
import type { Script } from "../../script/script.ts";
import { type Grants, NO_GRANTS } from "../../settings/grants.ts";
import { loadSettings } from "../../settings/load.ts";
import { CODEX_SETTINGS, type RunOptions, type Settings, TOKENS, WORKFLOW_SETTINGS } from "../../settings/types.ts";
import { typeFinder } from "../../workflows/agent-types.ts";
import { withFields } from "../../workflows/arguments.ts";
import { BUILTINS } from "../../workflows/builtins.ts";
import type { FoundScript } from "../../workflows/saved.ts";
import type { RunRequest } from "../request.ts";
import { checkGates, readSourceRun, type SourceRun } from "../resume/source-run.ts";
import { loadFound, projectDirectory, selectScript } from "./select.ts";

/** A request with its script loaded and every default filled in. */
export interface Resolved {
  cwd: string;
  found: FoundScript;
  script: Script;
  args: Json | undefined;
  model: string | undefined;
  budget: number | null;
  options: RunOptions;
  settings: Settings;
  sourceRun: SourceRun | undefined;
  types: TypeFinder;
  /** The grants that the request itself turns off. */
  declined: string[];
}

/** A caller of the library is checked as strictly as one who types flags. */
function optionsFor(request: RunRequest, defaults: RunOptions): RunOptions {
  const types: Record<string, ValueType<unknown>> = { ...WORKFLOW_SETTINGS, ...CODEX_SETTINGS };
  const names = Object.keys(defaults) as (keyof RunOptions)[];
  return Object.fromEntries(
    names.map((name) => [name, readValue(types[name]!, String(request[name] ?? defaults[name]), name)]),
  ) as RunOptions;
}

/** Real paths, from `cwd` if they are in the project, so that it can move. The settings may name some that it lacks. */
function readablePaths(paths: string[], cwd: string, mustExist: boolean): string[] {
  const found = paths.flatMap((typed) => {
    const path = resolve(cwd, typed.replace(/^~(?=$|[\\/])/, () => userHome()));
    const [target] = reachable([path]);
    if (!target && mustExist) throw invalidInput(`--agent-read names ${path}, which does not exist.`);
    if (!target || !isWithin(path, projectRoot(cwd))) return target ?? [];
    // An agent may have made that link, to lead the next resume to another secret.
    if (target !== path) throw invalidInput(`--agent-read names ${path}, a link. If you mean ${target}, name that.`);
    return relative(cwd, path) || ".";
  });
  return [...new Set(found)].sort();
}

/** Refuses a schema that stands in the script's text and is not valid. */
async function checkLiteralSchemas({ agentSites, file }: Script): Promise<void> {
  for (const { schema, line, column } of agentSites) {
    if (schema === undefined) continue;
    const { compileContract } = await import("../../schema/contract.ts");
    await compileContract(schema).catch((error) => {
      throw error instanceof UserError ? invalidInput(`${file}:${line}:${column}: ${error.message}`) : error;
    });
  }
}

/** What a launch, `--validate` and `--dry-run` all begin with. It writes nothing and starts nothing. */
export async function resolveRequest(request: RunRequest): Promise<Resolved> {
  if (request.budget !== undefined) readValue(TOKENS, String(request.budget), "budget");
  const cwd = projectDirectory(request.cwd);
  const settings = await loadSettings();
  const sourceRun = request.resumeFromRunId === undefined ? undefined : readSourceRun(request.resumeFromRunId, cwd);
  if (request.rerun !== undefined && !sourceRun) throw invalidInput("--rerun belongs with --resume-from-run-id.");
  const past = sourceRun?.runtime;
  const inherited = past && {
    ...pick(past, "reasoningEffort", "maxAgents"),
    agentTypes: past.grants.agentTypes,
    ...past.maxTokens && { maxTokens: past.maxTokens },
    ...past.maxQuota && { maxQuota: past.maxQuota },
  };
  const options = optionsFor(request, { ...settings.run, ...request.defaults, ...inherited });
  options.agentRead = readablePaths(options.agentRead, cwd, request.agentRead !== undefined);
  if (sourceRun) checkGates(sourceRun, request, options);

  const found = request.selector ? selectScript(request.selector, cwd, options.refPolicy) : sourceRun?.script;
  if (!found) throw new UserError("Say what to run: a script file, --name, --script or --resume-from-run-id.");
  const [whole, fields] = [request.args === undefined ? sourceRun?.args : request.args, request.argFields ?? []];
  const rules = BUILTINS.get(found.builtin ?? "")?.rules;
  // The same text keeps its dialect, even one that a flag chose against its `meta`.
  const dialect = request.dialect ?? (found.source === sourceRun?.script.source ? past?.dialect : undefined);
  const script = loadFound(found, withFields(whole, fields, rules), { dialect, earlierDialect: past?.dialect });
  const args = withFields(whole === undefined && fields.length ? script.defaultArgs : whole, fields, rules);
  if (script.source !== sourceRun?.script.source) await checkLiteralSchemas(script);
  const model = request.model ?? past?.model ?? undefined;
  const { provider } = settings.tiers[request.model?.toLowerCase() ?? ""] ?? {};
  if (provider) {
    throw invalidInput(
      `--model is for your Codex's own provider, but the tier ${model} is on ${provider}. Name it in the script.`,
    );
  }
  const budget = request.budget === "none" ? null : request.budget ?? past?.budget ?? null;
  const declined = Object.keys(NO_GRANTS).filter((name) => /^(disabled)?$/.test(`${request[name as keyof Grants]}`));
  return { cwd, found, script, args, model, budget, options, settings, sourceRun, types: typeFinder(cwd), declined };
}

/** Whether a script could start an agent, itself or through a nested workflow. */
export function mayStartAgents({ globals }: Script): boolean {
  return globals.has("agent") || globals.has("workflow");
}
