import { join, parse } from "node:path";
import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";
import { messageOf } from "../base/errors.ts";
import { readUserFile } from "../base/files.ts";
import { codexHome } from "../base/homes.ts";
import { isObject } from "../base/json.ts";
import { pathsIn } from "../base/paths.ts";
import { choice, readValue, text, type ValueType } from "../base/values.ts";
import type { AgentType } from "../engine/context.ts";
import { projectDirectories } from "../git/project.ts";
import { EFFORT } from "../settings/types.ts";

const MAX_TYPE_BYTES = 256 * 1024;
const SANDBOX_MODE = choice("read-only", "workspace-write", "danger-full-access");
const EDITING_TOOL = /^(Edit|MultiEdit|Write|NotebookEdit|\*)$/i;

/** The agent types of a project, by their names in lower case, and what was wrong with the files left out. */
export interface AgentTypes {
  types: Map<string, AgentType>;
  warnings: string[];
}

type Definition = AgentType & { name?: string };

function field(
  fields: Record<string, unknown>,
  name: string,
  type: ValueType<string> = text(name),
): string | undefined {
  const value = fields[name] ?? "";
  if (typeof value !== "string") throw new Error(`${name} must be a string.`);
  return value.trim() ? readValue(type, value.trim(), name) : undefined;
}

function fromToml(source: string): Definition {
  const fields = parseToml(source);
  return {
    name: field(fields, "name"),
    instructions: field(fields, "developer_instructions"),
    model: field(fields, "model"),
    effort: field(fields, "model_reasoning_effort", EFFORT),
    isReadOnly: field(fields, "sandbox_mode", SANDBOX_MODE) === "read-only",
  };
}

/** The names in a list such as `Read, Bash(git diff *) mcp__docs__*`, without the rules in brackets. */
function toolNames(list: unknown): string[] {
  const names = [""];
  let depth = 0;
  for (const character of String(list)) {
    if (character === "(") depth++;
    else if (character === ")") depth = Math.max(0, depth - 1);
    else if (depth > 0) continue;
    else if (/[\s,]/.test(character)) names.push("");
    else names[names.length - 1] += character;
  }
  return names;
}

function listsEditingTool(list: unknown): boolean {
  return toolNames(list ?? "").some((name) => EDITING_TOOL.test(name));
}

function fromMarkdown(source: string): Definition {
  const [, frontMatter = "", body = source] = /^\s*---[ \t]*(\n.*?)??\n---[ \t]*(?:\n|$)(.*)/s.exec(source) ?? [];
  if (body === source && source.trimStart().startsWith("---")) throw new Error("its front matter has no closing ---.");
  // Descriptions often hold ": " unquoted, which YAML forbids and Claude Code accepts. We have no use for them.
  const usable = frontMatter.replace(/^description:.*(\n(?![\w-]+:).*)*/m, "");
  const parsed: unknown = parseYaml(usable);
  const fields = isObject(parsed) ? parsed : {};
  const cannotEdit = fields.tools !== undefined && fields.tools !== null && !listsEditingTool(fields.tools);
  return {
    name: field(fields, "name"),
    instructions: body.trim() || undefined,
    model: field(fields, "model"),
    effort: field(fields, "effort", EFFORT),
    isReadOnly: cannotEdit || listsEditingTool(fields.disallowedTools) ||
      fields.permissionMode === "plan",
  };
}

/** Reads the project's types, nearest directory first, and then the user's. The first of a name wins. */
export function loadAgentTypes(cwd: string): AgentTypes {
  const tomlIn = (directory: string): string[] => pathsIn(join(directory, "agents"), /^[^.].*\.toml$/i);
  const paths = [
    ...projectDirectories(cwd).flatMap((directory) => [
      ...tomlIn(join(directory, ".codex")),
      ...pathsIn(join(directory, ".claude", "agents"), /^[^.].*\.md$/i),
    ]),
    ...tomlIn(codexHome()),
  ];
  const types = new Map<string, AgentType>();
  const broken = new Set<string>();
  const warnings: string[] = [];
  for (const path of paths) {
    const { name: stem, ext } = parse(path.toLowerCase());
    try {
      const source = readUserFile(path, "agent type", MAX_TYPE_BYTES).replace(/\r\n?/g, "\n");
      const { name, ...type } = ext === ".md" ? fromMarkdown(source) : fromToml(source);
      for (const key of [stem, name?.toLowerCase() ?? stem]) {
        if (!types.has(key) && !broken.has(key)) types.set(key, type);
      }
    } catch (error) {
      // A farther type of the same name must not stand in: it may have more power.
      broken.add(stem);
      warnings.push(`The agent type ${path} is left out: ${messageOf(error).split("\n")[0]}`);
    }
  }
  return { types, warnings };
}
