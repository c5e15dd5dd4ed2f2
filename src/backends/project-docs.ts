import { Buffer } from "node:buffer";
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { messageOf } from "../base/errors.ts";
import { isWithin, reachable } from "../base/paths.ts";
import { isSecretPath } from "../base/secret-files.ts";
import type { CodexConfig } from "../codex/protocol.ts";
import type { Confinement } from "../confinement/profile.ts";
import { projectDirectories } from "../git/project.ts";
import { AgentError } from "./backend.ts";

const DEFAULT_MAX_BYTES = 32_768;
const MAX_IMPORT_DEPTH = 5;
const OWN_NAMES = ["AGENTS.override.md", "AGENTS.md"];

function files(paths: string[]): string[] {
  return reachable(paths).filter((path) => statSync(path).isFile());
}

function readStart(path: string, maxBytes: number): Buffer {
  let file: number | undefined;
  try {
    file = openSync(path, "r");
    const buffer = Buffer.allocUnsafe(Math.min(maxBytes, statSync(path).size));
    return buffer.subarray(0, readSync(file, buffer));
  } catch (error) {
    throw new AgentError("fatal", `Agents must follow ${path}, but it is unreadable: ${messageOf(error)}`);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** What a CLAUDE.md imports with `@path`, outside code. */
function importsOf(path: string, text: string): string[] {
  const prose = text.replace(/^ *(```|~~~).*?^ *\1|`[^`\n]*`/gms, "");
  return [...prose.matchAll(/(?<!\S)@((?:\\ |\S)+)/g)]
    .flatMap(([, name]) => [name!, name!.replace(/#.*|[.,;:!?)]+$/, "")])
    .map((name) => resolve(dirname(path), name.replaceAll("\\ ", " ")));
}

/** The AGENTS.md of the Codex home, for a backend that does not read it by itself. */
export function userInstructions(codexHome: string): string | undefined {
  const [path] = files(OWN_NAMES.map((name) => join(codexHome, name)));
  const text = path && readStart(path, Infinity).toString().trim();
  return text ? `# The user's AGENTS.md instructions\n\n<INSTRUCTIONS>\n${text}\n</INSTRUCTIONS>` : undefined;
}

/**
 * The project's AGENTS.md files for `cwd`, chosen and framed as Codex does it, with CLAUDE.md for a directory that has
 * none; undefined when there is nothing. Under a profile that denies any read, Codex would start three sandboxes for
 * each turn to read them. A link into a hidden path is not followed.
 */
export function projectInstructions(
  { cwd, checkout, hidden }: Confinement,
  config: CodexConfig,
  notice: (message: string) => void,
): string | undefined {
  const names = [...OWN_NAMES, ...config.project_doc_fallback_filenames ?? []];
  const [texts, seen] = [[] as string[], new Set<string>()];
  const maxBytes = config.project_doc_max_bytes ?? DEFAULT_MAX_BYTES;
  let bytesLeft = maxBytes;
  const add = (path: string, depth: number): void => {
    if (seen.size === seen.add(path).size || hidden.some((denied) => isWithin(path, denied))) return;
    if (maxBytes > 0 && statSync(path).size > bytesLeft) {
      notice(
        `Agents get only the first ${maxBytes} bytes of the project's instructions, which leaves out some of ` +
          `${relative(checkout, path)}. Raise project_doc_max_bytes in your Codex config to send it all.`,
      );
    }
    const bytes = readStart(path, bytesLeft);
    const text = new TextDecoder().decode(bytes);
    bytesLeft -= bytes.length;
    texts.push(depth > 0 && text ? `Contents of ${relative(checkout, path)}:\n\n${text}` : text);
    if (depth === MAX_IMPORT_DEPTH || (depth === 0 && basename(path) !== "CLAUDE.md")) return;
    const isOpen = (file: string): boolean => isWithin(file, checkout) && !isSecretPath(file.replaceAll(sep, "/"));
    for (const imported of files(importsOf(path, text)).filter(isOpen)) add(imported, depth + 1);
  };
  for (const directory of projectDirectories(cwd, checkout).reverse()) {
    const inDirectory = (some: string[]): string[] => files(some.map((name) => join(directory, name)));
    const own = inDirectory(names).slice(0, 1);
    for (const path of own.length ? own : inDirectory(["CLAUDE.md", ".claude/CLAUDE.md"])) add(path, 0);
  }
  const text = texts.join("\n\n").trim();
  return text ? `# AGENTS.md instructions for ${cwd}\n\n<INSTRUCTIONS>\n${text}\n</INSTRUCTIONS>` : undefined;
}
