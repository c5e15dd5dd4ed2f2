// Reads one agent type: a TOML file as Codex has them, or Markdown with front matter as Claude Code has.
import { extname } from "node:path";
import process from "node:process";
import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";
import { readUserFile } from "../base/files.ts";
import { stateRoot } from "../base/homes.ts";
import { isObject } from "../base/json.ts";
import { isWithin, reachable, real } from "../base/paths.ts";
import { choice, readValue, text, type ValueType } from "../base/values.ts";
import { findStores } from "../confinement/stores.ts";
import type { AgentType } from "../engine/agent/profile.ts";
import { allows, editingToolIn, toolNames } from "../script/claude-tools.ts";
import { EFFORT, PROVIDER } from "../settings/types.ts";

const MAX_TYPE_BYTES = 256 * 1024;
const SANDBOX_MODE = choice("read-only", "workspace-write", "danger-full-access");
const FRONT_MATTER = /^\s*---[ \t]*(\n.*?)??\n---[ \t]*(?:\n|$)(.*)/s;

/** The fields that would change what an agent does in Codex or in Claude Code, and do not here. */
const IGNORED = "maxTurns skills hooks memory mcpServers mcp_servers model_instructions_file".split(" ");

type Fields = Record<string, unknown>;

function field<T extends string>(fields: Fields, name: string, type = text(name) as ValueType<T>): T | undefined {
  const value = fields[name] ?? "";
  if (typeof value !== "string") throw new Error(`${name} must be a string.`);
  return value.trim() ? readValue(type, value.trim(), name) : undefined;
}

function common(
  fields: Fields,
  instructions?: string,
): Pick<AgentType, "instructions" | "provider" | "model" | "ignored"> {
  if (!instructions && Object.keys(fields).every((name) => /^(name|description|developer_instructions)$/.test(name))) {
    throw new Error("it is empty. Give it instructions.");
  }
  return {
    instructions,
    provider: field(fields, "model_provider", PROVIDER),
    model: field(fields, "model"),
    ignored: IGNORED.filter((name) => fields[name] !== undefined),
  };
}

function fromToml(source: string): AgentType {
  const fields = parseToml(source);
  return {
    ...common(fields, field(fields, "developer_instructions")),
    effort: field(fields, "model_reasoning_effort", EFFORT),
    isReadOnly: field(fields, "sandbox_mode", SANDBOX_MODE) === "read-only",
  };
}

function fromMarkdown(source: string): AgentType {
  const [, frontMatter = "", body = source] = FRONT_MATTER.exec(source) ?? [];
  if (body === source && source.trimStart().startsWith("---")) throw new Error("its front matter has no closing ---.");
  // Descriptions often hold ": " unquoted, and tools a bare `*`, which YAML forbids and Claude Code accepts.
  const usable = frontMatter.replace(/^description:.*(\n(?![\w-]+:).*)*/m, "").replace(/^tools: *\* *$/m, 'tools: "*"');
  const parsed: unknown = parseYaml(usable) ?? {};
  if (!isObject(parsed)) throw new Error("its front matter is not a list of fields, such as tools: Read.");
  const isListed = parsed.tools !== undefined && parsed.tools !== null;
  const tools = { ...isListed && { allowed: toolNames(parsed.tools) }, disallowed: toolNames(parsed.disallowedTools) };
  return {
    ...common(parsed, body.trim() || undefined),
    effort: field(parsed, "effort", EFFORT),
    isReadOnly: !allows(tools, editingToolIn) || parsed.permissionMode === "plan",
    isolation: field(parsed, "isolation", choice("worktree", "none")) === "worktree" ? "worktree" : undefined,
    tools,
  };
}

/** Its text goes to the model, and a project could aim a link at a secret. */
function refuseLinkToSecret(path: string): void {
  const target = real(path);
  const isStored = (): boolean =>
    reachable([...findStores(process.env).paths, stateRoot()]).some((store) =>
      isWithin(target, store) && !isWithin(path, store)
    );
  if (target !== path && (extname(target).toLowerCase() !== extname(path).toLowerCase() || isStored())) {
    throw new Error(`it is a link to ${target}, which is no agent type.`);
  }
}

/** Throws an error that says what is wrong with the file. */
export function readAgentType(path: string): AgentType {
  refuseLinkToSecret(path);
  const source = readUserFile(path, "agent type", MAX_TYPE_BYTES).replace(/\r\n?/g, "\n");
  return /\.md$/i.test(path) ? fromMarkdown(source) : fromToml(source);
}

/** The name that a file gives itself, even if it is broken. */
export function declaredName(path: string): string | undefined {
  try {
    return /^name\s*[:=][ \t]*["']?([^"'#\r\n]+)/m.exec(readUserFile(path, "file", MAX_TYPE_BYTES))?.[1]?.trim();
  } catch {
    return undefined;
  }
}
