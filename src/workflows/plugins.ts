// The plugins that bring workflows and agent types, which scripts name as `plugin:name`.
import { existsSync } from "node:fs";
import { basename, dirname, join, parse, resolve } from "node:path";
import { readUserFile } from "../base/files.ts";
import { claudeHome, codexHome } from "../base/homes.ts";
import { isObject, type JsonObject, parseObject } from "../base/json.ts";
import { isWithin, pathsIn, real } from "../base/paths.ts";
import { projectDirectories } from "../git/project.ts";
import { attemptFiles } from "../journal/layout.ts";
import { readStart } from "../journal/reader.ts";

const MANIFESTS = [".claude-plugin/plugin.json", ".codex-plugin/plugin.json"];
const MAX_RECORD_BYTES = 16 * 1024 * 1024;

/** One version of one plugin. */
export interface Plugin {
  name: string;
  root: string;
  manifest: JsonObject;
}

/** These are another program's files. One that is damaged finds nothing, and what is then missed is refused by name. */
function recordAt(path: string): JsonObject {
  try {
    return parseObject(readUserFile(path, "file", MAX_RECORD_BYTES)) as JsonObject ?? {};
  } catch {
    return {};
  }
}

function pluginAt(root: string, folderName = basename(root)): Plugin {
  const manifest: JsonObject = Object.assign({}, ...MANIFESTS.toReversed().map((name) => recordAt(join(root, name))));
  return { name: typeof manifest.name === "string" ? manifest.name : folderName, root, manifest };
}

/** The plugin that holds a script, or held the one that it is a run's copy of. A plugin needs no manifest. */
function holderOf(file: string | null): Plugin[] {
  if (!file || !existsSync(dirname(file))) return [];
  const directory = dirname(resolve(file));
  if (existsSync(attemptFiles(directory).journal)) {
    const { workflowSourcePath: original } = readStart(directory);
    return original && dirname(original) !== directory ? holderOf(original) : [];
  }
  const root = projectDirectories(directory, parse(directory).root)
    .find((above) => MANIFESTS.some((name) => existsSync(join(above, name))));
  const isBare = basename(directory) === "workflows" && !basename(dirname(directory)).startsWith(".");
  return root || isBare ? [pluginAt(root ?? dirname(directory))] : [];
}

/** Those that Claude Code has installed for this project or for all, less those that its settings turn off. */
function claudePlugins(directories: string[]): Plugin[] {
  const { plugins } = recordAt(join(claudeHome(), "plugins", "installed_plugins.json"));
  if (!isObject(plugins)) return [];
  const settings = [
    join(claudeHome(), "settings.json"),
    ...directories.toReversed().flatMap((top) =>
      ["", ".local"].map((kind) => join(top, `.claude/settings${kind}.json`))
    ),
  ];
  const enabled: JsonObject = Object.assign({}, ...settings.map((path) => recordAt(path).enabledPlugins));
  return Object.entries(plugins).filter(([id]) => enabled[id] !== false).flatMap(([id, listed]) => {
    const installs = [listed].flat().filter(isObject) as JsonObject[];
    const isHere = ({ projectPath }: JsonObject): boolean =>
      typeof projectPath === "string" && isWithin(directories[0]!, real(projectPath));
    const { installPath } = installs.find(isHere) ?? installs.find(({ projectPath }) => !projectPath) ?? {};
    return typeof installPath === "string" ? pluginAt(installPath, id.split("@")[0]) : [];
  });
}

/** The plugins in sight of the script at `file`, in the order of search. `directories` are the project's, nearest first. */
export function pluginsFor(directories: string[], file: string | null): Plugin[] {
  const ofCodex = pathsIn(join(codexHome(), "plugins", "cache")).flatMap((marketplace) => pathsIn(marketplace))
    .flatMap((plugin) => pathsIn(plugin).reverse().map((root) => ({ ...pluginAt(root), name: basename(plugin) })));
  return [...holderOf(file), ...ofCodex, ...claudePlugins(directories)];
}

/** The files and folders that hold a plugin's agents or workflows. */
export function placesIn({ root, manifest }: Plugin, kind: "agents" | "workflows"): string[] {
  const named = [manifest[kind]].flat().filter((path) => typeof path === "string").map((path) => resolve(root, path));
  return [...new Set([...named.filter((path) => isWithin(path, root)), join(root, kind)])];
}
