import { resolve } from "node:path";
import { UserError } from "../../base/errors.ts";
import { listed, shellCommand } from "../../base/text.ts";
import { findHidden } from "../../confinement/hidden.ts";
import { claudeNotices, typeNotices } from "../../engine/agent/caveats.ts";
import { agentTypeFor, routeOf } from "../../engine/agent/profile.ts";
import { projectRoot } from "../../git/project.ts";
import { loadScript } from "../../script/load.ts";
import { ignoredOptionNotice } from "../../script/sandbox/arguments.ts";
import type { Position, Script } from "../../script/script.ts";
import { worksIn } from "../../settings/grants.ts";
import { checkLaunch, type LaunchCheck, missingGrant } from "../../workflows/launch-check.ts";
import { readScriptFile } from "../../workflows/saved.ts";
import type { Need } from "../request.ts";
import { literalChildren } from "./children.ts";
import { needsOf, optionFor, withoutNotices } from "./needs.ts";
import { isSavedSource, type ReviewedScript } from "./permission.ts";
import { mayStartAgents, type Resolved } from "./resolve.ts";

/** What can be known of a run before it starts. */
export interface Forecast extends LaunchCheck {
  /** The script, and the nested workflows that it names. */
  scripts: ReviewedScript[];
  needs: Need[];
  /** What may surprise the user. */
  notices: string[];
}

/** What in a sound script's text would fail here, perhaps only after other agents were paid for, and what would surprise. */
async function examine(
  script: Script,
  { cwd, options, types, settings: { tiers } }: Resolved,
): Promise<Pick<Forecast, "obstacles" | "notices">> {
  const [obstacles, notices] = [[] as string[], [
    ...script.ignoredOptions.map(ignoredOptionNotice),
    ...script.pastedAnswers,
    ...script.agentSites.flatMap((site) =>
      site.mayChooseProvider ? [] : claudeNotices(site.model, routeOf(site, undefined, tiers), options)
    ),
  ]];
  const check = async ({ line, column }: Position, action: () => unknown): Promise<void> => {
    try {
      await action();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      obstacles.push(`${script.file}:${line}:${column}: ${error.message}`);
    }
  };
  const [nesting] = script.workflowSites;
  if (nesting && !worksIn(options.nestedWorkflows, script.dialect)) {
    obstacles.push(`${script.file}:${nesting.line}:${nesting.column}: workflow() needs --nested-workflows enabled.`);
  }
  let isolated = script.firstWorktree;
  for (const shape of script.agentShapes.filter(({ isLiteral }) => isLiteral)) {
    await check(shape, () => {
      const type = agentTypeFor(shape.types[0]!, script, options, types);
      notices.push(...typeNotices(shape.types[0]!, type, script, options));
      if (type.isolation) isolated ??= shape;
    });
  }
  if (isolated) {
    await check(isolated, async () => (await import("../../workspace/worktree/worktree.ts")).checkWorktreeSupport(cwd));
  }
  if (script.commits && !isolated && options.agentFileWrite === "workspace") {
    notices.push(
      `Agents cannot commit in the project, though ${script.commits.why}. They leave their changes in the files.`,
    );
  }
  return { obstacles, notices };
}

/** The needs of these scripts. Those that the resumed attempt also went without have been decided. */
function allNeeds(
  scripts: Script[],
  { options, types, declined, sourceRun, script: main, settings: { tiers } }: Resolved,
): Need[] {
  const under = (isDeclined: (need: string) => boolean, some = scripts): Need[] =>
    some.flatMap((script) => needsOf(script, { options, types, tiers, isDeclined }));
  const needs = under((need) => declined.includes(optionFor(need)));
  if (!needs.some(({ status }) => status === "unmet")) return needs;
  const decided = new Set<string>();
  if (sourceRun) {
    const earlier = loadScript(sourceRun.script.source, {
      file: main.file,
      path: main.path,
      dialect: sourceRun.runtime.dialect,
    });
    for (const { need } of under(() => false, [earlier, ...scripts.slice(1)])) decided.add(need);
  }
  // There is no other way to say "in worktrees only" to a script that asks for both.
  if (options.agentFileWrite === "enabled" && needs.some(({ need }) => need === "worktree")) decided.add("write");
  return under((need) => declined.includes(optionFor(need)) || decided.has(need));
}

function hasBeenEdited(file: string, { source, hash }: Script): boolean {
  try {
    const text = readScriptFile(file);
    return text !== source && loadScript(text, { file }).hash !== hash;
  } catch {
    // Gone, or half edited: either way, not what the user can mean to run.
    return false;
  }
}

async function generalNotices({ cwd, options, found, script, sourceRun }: Resolved, needs: Need[]): Promise<string[]> {
  const isolates = script.firstWorktree !== undefined;
  const hidden = mayStartAgents(script) || script.commands.length ? await findHidden(projectRoot(cwd)) : undefined;
  const files = hidden?.filesInProject(cwd, options.agentRead.map((path) => resolve(cwd, path))) ?? [];
  return [
    ...hidden?.gaps ?? [],
    files.length > 0 && `Hidden from agents: ${listed(files)}. If they need one, pass --agent-read PATH.`,
    options.refPolicy === "lenient" && "--ref-policy lenient: a review drops findings whose citations do not exist.",
    isolates && script.dialect === "ultracode" && options.agentFileWrite === "disabled" && !needs.length &&
    "This script gives agents worktrees, but they cannot write there without --agent-file-write enabled.",
    sourceRun && found.path && hasBeenEdited(found.path, script) &&
    `${found.path} has changed, and this resume runs its earlier text. To run the new, add ${
      shellCommand(["--script-file", found.path])
    }.`,
  ].filter((notice): notice is string => Boolean(notice));
}

/** What a launch, `--validate` and `--dry-run` each report. An unmet need is no obstacle, since a terminal can ask. */
export async function forecast(resolved: Resolved): Promise<Forecast> {
  const { script, found: { workflowSource, builtin, hides }, options } = resolved;
  const { children, faults } = literalChildren(script, {
    ...resolved,
    workflowSource,
    workflowSourcePath: script.path,
  });
  const scripts = [{ script, workflowSource, hides, isSaved: isSavedSource(workflowSource) }, ...children];
  const needs = allNeeds(scripts.map((each) => each.script), resolved);
  const [{ evidence, obstacles }, general, ...each] = await Promise.all([
    checkLaunch(builtin, resolved),
    generalNotices(resolved, needs),
    ...scripts.map((one) => examine(one.script, resolved)),
  ]);
  const builtins = [
    builtin,
    ...children.flatMap((child) => child.workflowSource === "built_in" ? child.script.meta.name : []),
  ];
  const notices = [
    ...scripts.flatMap((one) => one.hides?.length ? `${one.script.file} hides ${listed(one.hides)}.` : []),
    ...withoutNotices(needs),
    ...faults,
    ...each.flatMap((one) => one.notices),
    ...general,
  ];
  return {
    scripts,
    needs,
    evidence,
    notices: [...new Set(notices)],
    obstacles: [
      ...each.flatMap((one) => one.obstacles),
      ...obstacles,
      // A built-in cannot go without what it needs.
      ...needs.some(({ status }) => status === "unmet") ? [] : builtins.flatMap((name) => missingGrant(name, options)),
    ],
  };
}
