// Finds agent types where Codex and Claude Code do.
import { statSync } from "node:fs";
import { dirname, join, parse, relative, sep } from "node:path";
import { invalidInput, messageOf } from "../base/errors.ts";
import { claudeHome, codexHome } from "../base/homes.ts";
import { didYouMean } from "../base/names.ts";
import { pathsIn, reachable } from "../base/paths.ts";
import type { AgentType, TypeFinder } from "../engine/agent/profile.ts";
import { projectDirectories } from "../git/project.ts";
import { declaredName, readAgentType } from "./agent-type-file.ts";
import { placesIn, type Plugin, pluginsFor } from "./plugins.ts";

const MAX_DEPTH = 8;

/** Claude Code's own. A file may take the name of one, but cannot let an explorer or a planner write. */
const BUILT_IN = new Map<string, AgentType>([
  ["general-purpose", { isReadOnly: false }],
  ["explore", { isReadOnly: true }],
  ["plan", { isReadOnly: true }],
]);

/** The file of a type, and the plugin that brings it. */
interface Entry {
  path: string;
  plugin?: Plugin;
}

/** The files at or under `path` with this extension, shallowest first. */
function filesAt(path: string, extension: RegExp, seen = new Set<string>(), depth = 0): string[] {
  const [target] = reachable([path]);
  if (!target || !statSync(target).isDirectory()) return extension.test(path) ? [path] : [];
  if (depth > MAX_DEPTH || seen.size === seen.add(target).size) return [];
  return pathsIn(path).flatMap((inner) => filesAt(inner, extension, seen, depth + 1))
    .sort((a, b) => a.split(sep).length - b.split(sep).length);
}

/** Adds files under their own names and those that they declare, in lower case. The first of a name wins, even if broken. */
function add(entries: Map<string, Entry>, place: string, extension: RegExp, plugin?: Plugin): void {
  const paths = filesAt(place, extension);
  for (const nameOf of [declaredName, (path: string): string => parse(path).name]) {
    for (const path of paths) {
      const [name, folders] = [
        nameOf(path),
        relative(place, dirname(path)).split(sep).filter((one) => /^[^.]/.test(one)),
      ];
      const forms = !name ? [] : plugin ? [[plugin.name, name], [plugin.name, ...folders, name]] : [[name]];
      for (const key of forms.map((parts) => parts.join(":").toLowerCase())) {
        if (!entries.has(key)) entries.set(key, { path, plugin });
      }
    }
  }
}

function entriesFor(cwd: string, file: string | null): Map<string, Entry> {
  const [entries, directories] = [new Map<string, Entry>(), projectDirectories(cwd)];
  const homes = [...directories.map((top) => [join(top, ".codex"), join(top, ".claude")]), [codexHome(), claudeHome()]];
  for (const [codex, claude] of homes) {
    add(entries, join(codex!, "agents"), /\.toml$/i);
    add(entries, join(claude!, "agents"), /\.md$/i);
  }
  for (const plugin of pluginsFor(directories, file)) {
    for (const place of placesIn(plugin, "agents")) add(entries, place, /\.md$/i, plugin);
  }
  return entries;
}

function load(name: string, { path, plugin }: Entry): AgentType {
  try {
    const type = readAgentType(path);
    const instructions = type.instructions?.replaceAll("${CLAUDE_PLUGIN_ROOT}", (text) => plugin?.root ?? text);
    return { ...type, instructions, isReadOnly: type.isReadOnly || (BUILT_IN.get(name)?.isReadOnly ?? false) };
  } catch (error) {
    throw invalidInput(`The agent type ${path} cannot be used: ${messageOf(error).split("\n")[0]}`);
  }
}

/** The types that scripts can use in the project at `cwd`. Nothing is read before the first is asked for, or twice. */
export function typeFinder(cwd: string): TypeFinder {
  const [listings, loaded] = [new Map<string | null, Map<string, Entry>>(), new Map<string, AgentType>()];
  const listing = (file: string | null): Map<string, Entry> =>
    listings.get(file) ?? listings.set(file, entriesFor(cwd, file)).get(file)!;
  return {
    has: (name, file) => listing(file).has(name.toLowerCase()),
    get(name: string, file: string | null): AgentType {
      const key = name.toLowerCase();
      const entry = listing(file).get(key);
      if (entry) {
        return loaded.get(key + entry.path) ?? loaded.set(key + entry.path, load(key, entry)).get(key + entry.path)!;
      }
      if (BUILT_IN.has(key)) return BUILT_IN.get(key)!;
      const remedy = name.includes(":")
        ? `Install the plugin ${name.split(":")[0]} in Claude Code, or run the script from that plugin's folder`
        : `Define it in .claude/agents/${name}.md`;
      const hint = didYouMean(name, [...listing(file).keys(), ...BUILT_IN.keys()]);
      throw invalidInput(`There is no agent type ${JSON.stringify(name)}.${hint || ` ${remedy}.`}`);
    },
  };
}
